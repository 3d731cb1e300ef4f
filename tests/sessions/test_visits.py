import json

import pytest

from tests.harness.mcp_client import mcp
from tyl.host.settings import machine_settings
from tyl.sessions.crystallizing.due import crystallize_pending
from tyl.vault.events import Event, EventKind, append, read_events
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.notes.note import Source
from tyl.vault.session_folders import read_session
from tyl.vault.vault import Author, Vault
from tyl.vault.visits import note_visits, project_of

SESSION = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.fixture
def work(box):
    """A folder with two repositories, in which a session has started."""
    for name in ("api", "web"):
        repo = box.project(f"work/{name}", {"a.py": f"def {name}(): ...\n"})
        box.note(f"knowledge/{name}.md", f"Always lint {name}", type="rule", project=f"example.com/acme/work/{name}")
    box.commit()
    assert "Always lint" not in box.hook("SessionStart", repo.parent, source="startup")
    return repo.parent


def use(box, cwd, file, tool="Edit", **fields):
    return box.hook("PostToolUse", cwd, tool_name=tool, tool_input={"file_path": str(file)}, **fields)


def learned_for(vault):
    return project_of(Vault(vault), read_session(Vault(vault), "s1")).id


def test_each_context_is_given_a_projects_rules_once_when_it_comes_to_its_files(box, work):
    given = use(box, work, "api/a.py", "Read")
    assert "lint api" in given and "lint web" not in given
    assert "lint web" in use(box, work, "web/a.py")
    assert use(box, work, "api/a.py") == ""
    assert "lint api" in use(box, work, "api/a.py", agent_id="explorer")
    assert "lint api" in box.hook("SessionStart", work, source="compact")


def test_the_user_is_told_of_a_hold_by_the_hook_before_the_call_that_comes_to_the_project(box, work):
    box.git("remote", "add", "origin", "https://example.com/me/memory.git")
    box.git("remote", "set-url", "origin", "https://example.com/client/api.git", cwd=work / "api")
    call = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": "api/a.py"}}
    answer = box.run("tyl", "hook", stdin=json.dumps(call | {"session_id": "s1", "cwd": str(work)})).stdout
    assert "example.com/client" in json.loads(answer)["systemMessage"]


def test_saves_and_code_follow_the_files(box, work):
    with mcp(box, work, env=SESSION) as server:
        for name in ("api", "web"):
            use(box, work, f"{name}/a.py")
            assert server.call("remember", text=f"{name} needs Redis")["project"] == f"example.com/acme/work/{name}"
        assert [hit["symbol"] for hit in server.call("code", query="web")["results"]] == ["web"]


def test_a_session_is_learned_for_the_one_project_that_it_changed(box, work):
    use(box, work, "web/a.py", "Read")
    use(box, work, "api/a.py")
    assert learned_for(box.vault) == "example.com/acme/work/api"
    use(box, work, "web/a.py")
    assert learned_for(box.vault) == work.as_posix()


def test_a_session_follows_its_files_into_another_vault(box, work):
    box.tyl("init", other := box.home / "other", "--no-agents")
    machine_settings().set(("projects", "example.com/acme/work/api"), str(other))
    box.hook("UserPromptSubmit", work, prompt="Fix the Falcon billing")
    use(box, work, "api/a.py")
    with mcp(box, work, env=SESSION) as server:
        assert (other / server.call("remember", text="Falcon needs Redis")["path"]).is_file()
    box.run("tyl", "crystallize", "s1")
    assert read_session(Vault(box.vault), "s1") is None
    assert "Falcon" not in box.git("log", "-p", "--all")


def test_the_server_follows_into_a_worktree_and_back_when_that_is_removed(box):
    repo, tree = box.project(), box.home / "tree"
    box.git("worktree", "add", "-q", tree, cwd=repo)
    box.write("tax.py", "def round_vat(amount):\n    return amount\n", tree)
    box.hook("SessionStart", repo, source="startup")
    use(box, repo, tree / "tax.py")
    with mcp(box, repo, env=SESSION) as server:
        saved = server.call("remember", text="`round_vat()` is exact")
        assert "tax.py#round_vat" in (box.vault / saved["path"]).read_text()
        box.git("worktree", "remove", "--force", tree, cwd=repo)
        assert "round_vat" not in str(server.call("code", query="round_vat")["results"])


def test_a_server_whose_folder_is_removed_goes_on_in_the_clone_or_says_so(box):
    repo, tree = box.project(), box.home / "tree"
    box.git("worktree", "add", "-q", tree, cwd=repo)
    with mcp(box, box.home, env={"TYL_PROJECT_DIR": str(tree)}) as server:
        box.git("worktree", "remove", tree, cwd=repo)
        assert server.call("remember", text="The uploader retries")["project"] == "example.com/acme/app"
        repo.rename(box.home / "away")
        assert "is gone" in server.refusal("recall", query="uploader")


@pytest.mark.parametrize(("tool", "given"), [("Bash", {"command": "git -C ../api log"}), ("Grep", {"path": "../api"})])
def test_a_call_that_names_the_folder_of_a_project_that_is_off_is_not_captured(box, work, tool, given):
    machine_settings().set(("projects", "example.com/acme/work/api"), "off")
    box.hook("PostToolUse", work / "web", "s2", tool_name=tool, tool_input=given, tool_response="Falcon")
    assert read_events(Vault(box.vault), "s2") == []


def test_a_rule_from_a_session_in_several_checkouts_goes_to_the_one_of_its_turn(box):
    api, web = box.project("work/api"), box.project("work/web")
    caller = box.caller(api.parent, Author(Source.AGENT, "claude-code", "s1"))
    turns = (
        ("Fix the billing", [api]),
        ("From now on, round money down", [api]),
        ("From now on, write short commit subjects", [api, web]),
        ("From now on, use pnpm for packages", [web]),
    )
    for prompt, places in turns:
        append(caller, Event(EventKind.PROMPT, prompt))
        for place in places:
            note_visits(caller, api.parent, [str(place / "README")], changed=True)
            append(caller, Event(EventKind.TOOL, tool="Edit", files=("README",), changed=True))
    append(caller, Event(EventKind.END))
    crystallize_pending(caller.vault)
    rules = read_index(caller.vault, lambda index: index.notes(Scope(types=("rule",))))
    filed = {word: rule.project for word in ("money", "pnpm", "subjects") for rule in rules if word in rule.quote}
    ids = [box.caller(place).project.id for place in (api, web, api.parent)]
    assert filed == dict(zip(("money", "pnpm", "subjects"), ids, strict=True))
