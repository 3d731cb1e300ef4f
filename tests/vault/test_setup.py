import pytest

from tests.harness.mcp_client import mcp
from tests.harness.sandbox import Sandbox

DIARY = "---\ntype: rule\n---\r\nDear diary, the flamingo is my secret.\r\n"


def snapshot(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and ".git" not in file.parts}


@pytest.fixture(params=["plain folder", "repository"])
def adopted(machine, request):
    machine.write("Diary/today.md", DIARY)
    machine.write("Work/plan.md", "The pelican ships in May.\n")
    machine.write(".obsidian/app.json", "{}")
    machine.write(".gitignore", "Ignored/\n")
    machine.write("Ignored/old.md", "An albatross.\n")
    if request.param == "repository":
        machine.git("init", "-q")
        machine.commit()
    machine.before = snapshot(machine.vault)
    assert machine.tyl("init", "--no-agents")["action"] == "adopted"
    return machine


def test_init_twice_is_the_same_as_once(box):
    box.tyl("forget", "welcome")
    before = snapshot(box.vault), box.git("rev-parse", "HEAD")
    assert box.tyl("init", "--no-agents")["action"] == "existing"
    assert (snapshot(box.vault), box.git("rev-parse", "HEAD")) == before
    assert box.tyl("status")["machine"] == "laptop"


def test_a_new_vault_is_clean(box):
    assert box.git("status", "--porcelain") == ""
    assert box.tyl("lint") == {"problems": []}
    assert box.tyl("drift")["findings"] == []
    box.write(".obsidian/workspace.json", "{}")
    assert box.git("status", "--porcelain") == ""


def test_adopting_changes_no_file_and_commits_only_tyls_own(adopted):
    assert adopted.before.items() <= snapshot(adopted.vault).items()
    committed = adopted.git("show", "--name-only", "--format=").split()
    assert {path.partition("/")[0] for path in committed} == {"tyl", "tyl.toml"}
    assert adopted.tyl("remember", "New")["path"].startswith("tyl/knowledge/")


def test_a_person_finds_adopted_notes_and_an_agent_does_not(adopted):
    project = adopted.project()
    assert adopted.tyl("recall", "flamingo")["results"][0]["name"] == "today"
    assert adopted.tyl("recall", "albatross")["results"][0]["name"] == "old"
    assert adopted.tyl("recall", "flamingo", env={"CLAUDECODE": "1"})["results"] == []
    assert "flamingo" not in adopted.hook("SessionStart", project, source="startup")
    assert adopted.hook("UserPromptSubmit", project, prompt="Dear diary, is the flamingo my secret?") == ""
    with mcp(adopted, project) as server:
        assert server.call("recall", query="flamingo")["results"] == []
        assert "No note" in server.refusal("show", note="Diary/today.md")
        assert server.call("remember", text="Dear diary, the flamingo is my secret.")["similar"] == []


def test_private_notes_are_not_changed_or_committed(adopted):
    adopted.write("Diary/new.md", "Later")
    assert "include" in adopted.fails("confirm", "today")
    assert "include" in adopted.fails("forget", "today")
    adopted.hook("SessionEnd", adopted.project())
    adopted.settle()
    assert "Diary/new.md" in adopted.git("status", "--porcelain", "-uall")


def test_an_included_folder_reaches_agents_at_once(adopted):
    with mcp(adopted) as server:
        assert server.call("recall", query="pelican")["results"] == []
        settings = (adopted.vault / "tyl.toml").read_text()
        adopted.write("tyl.toml", settings.replace("include = []", 'include = ["Work/"]'))
        assert server.call("recall", query="pelican")["results"][0]["name"] == "plan"
        assert server.call("recall", query="flamingo")["results"] == []


def test_notes_in_a_folder_called_tyl_are_not_exposed_by_adoption(machine):
    machine.write("tyl/mine.md", "Mine")
    assert "rename it" in machine.fails("init", "--no-agents")
    assert not (machine.vault / "tyl.toml").exists()


def test_the_users_own_git_hook_is_kept(machine):
    machine.git("init", "-q", "tyl", cwd=machine.home)
    hook = machine.write(".git/hooks/pre-commit", "#!/bin/sh\necho mine\n")
    machine.tyl("init", "--no-agents")
    assert hook.read_text() == "#!/bin/sh\necho mine\n"
    assert "pre-commit will not run tyl" in machine.run("tyl", "doctor").stdout


def test_the_first_vault_is_the_default_and_the_current_folder_never_chooses(machine):
    first, second = machine.home / "first", machine.home / "second"
    machine.tyl("init", first, "--no-agents")
    machine.tyl("init", second, "--no-agents")
    assert machine.tyl("status", cwd=second)["vault"] == str(first)
    assert machine.tyl("status", env={"TYL_VAULT": str(second)})["vault"] == str(second)
    assert machine.tyl("status", "--vault", first, env={"TYL_VAULT": str(second)})["vault"] == str(first)


def test_the_home_folder_is_refused(machine):
    assert "a folder of its own" in machine.fails("init", machine.home)


def test_a_home_with_spaces_and_accents_and_a_cp1252_console(tmp_path):
    box = Sandbox(tmp_path / "Zoë and co")
    box.env["PYTHONIOENCODING"] = "cp1252"
    box.run("sh", "-c", "tyl init --no-agents > out")
    name = box.tyl("remember", "数据库 uses → arrows")["name"]
    assert box.tyl("show", name)["body"] == "数据库 uses → arrows"
    assert box.run("sh", "-c", "tyl recall arrows > out").returncode == 0
    assert "数据库 uses → arrows".encode() in (box.home / "out").read_bytes()


def test_a_model_that_cannot_be_downloaded_is_reported_once_and_keywords_work(machine):
    del machine.env["TYL_MODEL"]
    assert "--model sentence-transformers/" in machine.run("tyl", "init", "--no-agents").stderr
    machine.tyl("remember", "Walruses have tusks")
    assert machine.run("tyl", "index").stderr == ""
    found = machine.run("tyl", "recall", "walruses")
    assert ("tusks" in found.stdout, found.stderr) == (True, "")


@pytest.mark.parametrize("text", ["", 'Folder = "tyl"', '[site]\nfolder = "tyl"'])
def test_losing_the_folder_setting_opens_no_private_note(machine, text):
    machine.write("diary.md", "About an okapi")
    machine.tyl("init", "--no-agents")
    machine.write("tyl.toml", text)
    assert 'has lost `folder = "tyl"`' in machine.fails("recall", "okapi", env={"CLAUDECODE": "1"})
    assert "has lost" in machine.fails("dream")
    machine.write("tyl.toml", 'folder = ""')
    assert machine.tyl("recall", "okapi", env={"CLAUDECODE": "1"})["results"]
