import pytest

from tests.harness.mcp_client import mcp


def test_a_project_that_is_off_is_obeyed_by_cli_hooks_and_mcp(box):
    project = box.project()
    box.tyl("remember", "Always write tests")
    assert box.tyl("project", "use", "off", cwd=project)["vault"] == "off"
    assert "Memory is off" in box.fails("remember", "Secret plans", cwd=project)
    assert box.hook("SessionStart", project, source="startup") == ""
    assert box.hook("UserPromptSubmit", project, prompt="Secret plans") == ""
    assert not (box.vault / ".git/tyl/events").exists()
    with mcp(box, project) as server:
        assert "Memory is off" in server.refusal("recall", query="tests")
    box.tyl("project", "use", "default", cwd=project)
    assert "write tests" in box.hook("SessionStart", project, source="startup")


def test_an_owner_goes_to_the_work_vault_and_the_narrower_choice_wins(box):
    work = box.home / "work"
    box.tyl("init", work, "--no-agents")
    api, web, toy = (box.project(name) for name in ("api", "web", "toy"))
    box.tyl("project", "use", work, "--owner", cwd=api)
    box.tyl("project", "use", "default", cwd=toy)
    with mcp(box, web) as server:
        assert (work / server.call("remember", text="A work matter")["path"]).is_file()
    assert "work matter" in box.hook("SessionStart", web, source="startup")
    assert box.tyl("recall", "work matter", cwd=toy)["confident"] is False
    assert box.tyl("project", cwd=toy)["vault"] == str(box.vault)


def test_a_folder_pattern_routes_what_is_under_it(box):
    inside, beside = box.project("clients/a"), box.project("clients-not/b")
    box.tyl("project", "use", "off", "--match", "~/clients")
    assert [box.tyl("project", cwd=folder)["vault"] for folder in (inside, beside)] == ["off", str(box.vault)]


@pytest.mark.parametrize("pattern", ["https://example.com/Acme", "git@example.com:acme/app.git", "./app"])
def test_a_pattern_may_be_an_address_or_a_relative_folder(box, pattern):
    project = box.project()
    box.tyl("project", "use", "off", "--match", pattern)
    assert box.tyl("project", cwd=project)["vault"] == "off"
    assert "ok   vault" in box.run("tyl", "doctor", cwd=project).stdout


def test_an_empty_alias_is_refused(box):
    assert "empty" in box.fails("project", "alias", " ", cwd=box.project(), status=2)
