import pytest

from tests.harness.terminal import on_a_terminal
from tyl.history.versions import why
from tyl.purge.purge_plan import plan_for_note
from tyl.recall.listing import show
from tyl.recall.lookup import NoteLookupError
from tyl.remember.curating import confirm, forget
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author


@pytest.fixture
def port(box):
    box.note("knowledge/staging-port-k3x9ab.md", "It is behind the otter proxy.", title="Staging uses port 6543")
    box.note("knowledge/staging-port-old.md", "Gone.", title="Staging uses port 80", status="superseded")
    box.note("knowledge/staging-reset-7hq2cd.md", "By cron.", title="Staging is reset nightly")
    return box.vault / "knowledge/staging-port-k3x9ab.md"


def test_a_note_is_shown_by_a_prefix_or_a_few_words_and_a_miss_lists_candidates(box, port):
    user = box.caller()
    for wanted in ("staging-p", "Port staging", "otter proxy"):
        assert show(user, wanted).note.name == why(user, wanted).name == port.stem
    assert show(user, "staging-port-o").note.name == "staging-port-old"
    with pytest.raises(NoteLookupError, match=r"one of these(?s:.*)Staging is reset nightly") as miss:
        show(user, "staging")
    assert port.stem in str(miss.value)
    with pytest.raises(NoteLookupError, match=port.stem):
        show(user, "port 6543 walrus")
    for wanted in ("", "  ", "*", "zebra"):
        with pytest.raises(NoteLookupError, match="`tyl recall` searches"):
            show(user, wanted)


def test_nothing_is_changed_on_a_guess(box, port):
    def superseding(caller, wanted):
        save_draft(caller._replace(author=Author(Source.AGENT)), Draft("It uses 1234.", supersedes=[wanted]))

    before = port.read_bytes()
    for act in (forget, confirm, plan_for_note, superseding):
        with pytest.raises(NoteLookupError, match=port.stem):
            act(box.caller(), "staging-p")
    assert port.stem in box.fails("forget", "staging-p")
    assert port.read_bytes() == before


def test_at_a_terminal_forget_asks_about_its_guess(box, port):
    on_a_terminal(box, ["n"], words=("forget", "otter proxy"), status=1)
    assert port.exists()
    assert '"Staging uses port 6543"? [y/N]' in on_a_terminal(box, ["y"], words=("forget", "otter", "proxy"))
    assert not port.exists()
