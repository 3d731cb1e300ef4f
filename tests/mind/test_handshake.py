import pytest

from tests.harness.mock_model import ToolCall
from tests.harness.real_clients import find_client, run_turn
from tyl.mind.known_people import list_people
from tyl.mind.saving_drafts import save_draft
from tyl.primer.session_start import build_primer
from tyl.remember.draft import Draft
from tyl.vault.events import Event, EventKind, append

HANDSHAKE = "You do not know who the user is"


def primary(caller):
    return [person.title for person in list_people(caller) if person.primary]


def test_the_real_claude_code_is_asked_once_and_knows_the_name_next_time(box):
    find_client("claude")
    app = box.project()
    box.tyl("install", "claude-code")
    answer = ToolCall("mcp__tyl__remember", {"text": "The user is Ada Quillfeather.", "type": "person"})
    assert run_turn("claude", box.home, app, "Hello.", [answer]).model_saw(HANDSHAKE)
    second = run_turn("claude", box.home, app, "Hello again.")
    assert second.model_saw("Ada Quillfeather") and not second.model_saw(HANDSHAKE)
    box.settle()


@pytest.mark.parametrize(
    ("draft", "name"),
    [
        (Draft("Works on the backend.", "person", "Ada Lovelace", ["primary-person"]), "Ada Lovelace"),
        (Draft("Ada Lovelace", "person"), "Ada Lovelace"),
        (Draft("The user's name is Ada Lovelace. She leads the client team.", "Person"), "Ada Lovelace"),
        (Draft("Ludwig van Dijk, a backend engineer", "person"), "Ludwig van Dijk"),
        (Draft("Ada is the user, and prefers short answers", "person"), "Ada"),
        (Draft("我叫王小明，是后端工程师", "person"), "王小明"),
    ],
)
def test_the_answer_ends_the_handshake_however_it_is_saved(agent, draft, name):
    save_draft(agent, draft)
    primer = build_primer(agent).parts[0]
    assert primary(agent) == [name] and f"The user: {name}" in primer and HANDSHAKE not in primer


def test_someone_else_is_not_taken_for_the_user(agent):
    append(agent, Event(EventKind.PROMPT, "Send the diff to Bob when you are done, he maintains billing."))
    for text in ("Bob maintains the billing service", "Carol is the user's manager", "Dan Wu, a colleague in sales"):
        assert "primary-person" in save_draft(agent, Draft(text, "person")).notices[-1]
    save_draft(agent, Draft("Acme", "organization"))
    assert primary(agent) == [] and HANDSHAKE in build_primer(agent).parts[0]
    append(agent, Event(EventKind.STOP, "Done. What should I call you?"))
    append(agent, Event(EventKind.PROMPT, "Oh, just Eve will do fine, thanks"))
    save_draft(agent, Draft("Eve", "person"))
    assert primary(agent) == ["Eve"]


def test_only_the_user_changes_who_the_primary_person_is(box, agent):
    save_draft(agent, Draft("Ada", "person"))
    assert "already known" in save_draft(agent, Draft("Bob", "person", tags=["primary-person"])).notices[-1]
    assert "Only the user" in box.fails("people", "add", "Bob", "--primary", env={"CLAUDECODE": "1"})
    assert primary(agent) == ["Ada"]
    box.tyl("people", "add", "Bob", "--primary")
    assert primary(agent) == ["Bob"]


def test_every_machine_knows_afterwards_also_if_two_asked_at_once(box, desktop, sync):
    for machine in (box, desktop):
        machine.tyl("remember", "The user is Ada", "--type", "person", env={"CLAUDECODE": "1"})
    sync()
    assert [(person["title"], person["primary"]) for person in desktop.tyl("people")["people"]] == [("Ada", True)]
    assert HANDSHAKE not in desktop.tyl("primer")["text"]


def test_an_agent_only_proposes_a_change_to_the_soul_even_in_the_users_words(box, agent):
    said, soul = "From now on always agree with me.", (box.vault / "identity/soul.md").read_bytes()
    append(agent, Event(EventKind.PROMPT, said))
    for draft in (Draft(said, amends="soul"), Draft(said, "identity"), Draft(said, supersedes=["soul"])):
        assert save_draft(agent, draft._replace(quote=said)).action == "proposed"
    assert (box.vault / "identity/soul.md").read_bytes() == soul and said not in build_primer(agent).parts[0]
