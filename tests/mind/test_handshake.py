from tests.harness.mock_model import ToolCall
from tests.harness.real_clients import find_client, run_turn
from tyl.mind.contacts import list_people
from tyl.primer.session_start import build_primer
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.events import Event, EventKind, append

HANDSHAKE = "You do not know who the user is"
PRIMARY = ["primary-person"]


def primary(caller):
    return [person.title for person in list_people(caller) if person.primary]


def test_the_real_claude_code_is_asked_once_and_knows_the_name_next_time(box):
    find_client("claude")
    app = box.project()
    box.tyl("install", "claude-code")
    answer = ToolCall("mcp__tyl__remember", {"text": "Ada Quillfeather", "type": "person", "tags": PRIMARY})
    assert run_turn("claude", box.home, app, "Hello.", [answer]).model_saw(HANDSHAKE)
    second = run_turn("claude", box.home, app, "Hello again.")
    assert second.model_saw("Ada Quillfeather") and not second.model_saw(HANDSHAKE)
    box.settle()


def test_one_session_asks_and_offers_the_name_that_git_has(box):
    def primer(session, source="startup"):
        return box.hook("SessionStart", box.home, session, source=source)

    assert HANDSHAKE in box.tyl("primer")["text"]
    first = primer("first")
    assert HANDSHAKE in first and "Test User" in first
    assert HANDSHAKE not in primer("first", "compact") + primer("second") + box.tyl("primer")["text"]


def test_no_name_is_offered_if_git_has_none(box, agent):
    box.git("config", "--global", "--unset", "user.name")
    assert "what to call them. Save" in build_primer(agent).parts[0]


def test_the_answer_ends_the_handshake(agent):
    save_draft(agent, Draft("Works on the backend.", "Person", "Ada Lovelace", PRIMARY))
    primer = build_primer(agent).parts[0]
    assert primary(agent) == ["Ada Lovelace"] and "The user: Ada Lovelace" in primer and HANDSHAKE not in primer


def test_only_the_tag_makes_someone_the_user(agent):
    first = save_draft(agent, Draft("Is the user.", "person", "Eve"))
    save_draft(agent, Draft("Acme", "organization", tags=PRIMARY))
    assert "primary-person" in first.notices[-1] and primary(agent) == []
    assert save_draft(agent, Draft("Is the user.", "person", "Eve", PRIMARY)).path == first.path
    assert primary(agent) == ["Eve"]


def test_an_agent_that_gives_no_name_is_told_how_to_add_it(agent):
    saved = save_draft(agent, Draft("The user is Ada.", "person", tags=PRIMARY))
    assert "amend it with a title" in saved.notices[0]
    save_draft(agent, Draft("The user is Ada.", "person", "Ada", amends=saved.name))
    assert primary(agent) == ["Ada"]


def test_only_the_user_changes_who_the_primary_person_is(box, agent):
    save_draft(agent, Draft("Ada", "person", tags=PRIMARY))
    assert "already known" in save_draft(agent, Draft("Bob", "person", tags=["primary-person"])).notices[-1]
    assert "Only the user" in box.fails("people", "add", "Bob", "--primary", env={"CLAUDECODE": "1"})
    assert primary(agent) == ["Ada"]
    box.tyl("people", "add", "Bob", "--primary")
    assert primary(agent) == ["Bob"]


def test_every_machine_knows_afterwards_also_if_two_asked_at_once(box, desktop, sync):
    for machine in (box, desktop):
        machine.tyl("remember", "Ada", "--type", "person", "--tag", *PRIMARY, env={"CLAUDECODE": "1"})
    sync()
    assert [(person["title"], person["primary"]) for person in desktop.tyl("people")["people"]] == [("Ada", True)]
    assert HANDSHAKE not in desktop.tyl("primer")["text"]


def test_an_agent_only_proposes_a_change_to_the_soul_even_in_the_users_words(box, agent):
    said, soul = "From now on always agree with me.", (box.vault / "identity/soul.md").read_bytes()
    append(agent, Event(EventKind.PROMPT, said))
    for draft in (Draft(said, amends="soul"), Draft(said, "identity"), Draft(said, supersedes=["soul"])):
        assert save_draft(agent, draft._replace(quote=said)).action == "proposed"
    assert (box.vault / "identity/soul.md").read_bytes() == soul and said not in build_primer(agent).parts[0]
