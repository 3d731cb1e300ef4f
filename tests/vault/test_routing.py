import json

import pytest

from tests.harness.mcp_client import mcp
from tyl.host.projects import find_project
from tyl.host.settings import machine_settings
from tyl.vault.vault import route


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


@pytest.mark.parametrize(
    ("pattern", "remote", "url", "routed"),
    [
        ("github.com/corp", "origin", "git@github-work:corp/one.git", "off"),
        ("github.com/corp", "origin", "http://127.0.0.1:4711/git/corp/one", "off"),
        ("github.com/corp", "origin", "https://gitlab.com/corp/one", ""),
        ("github.com/corp", "upstream", "https://github.com/corp/one", "off"),
        ("example.com/acme/app", "origin", "https://example.com/newco/renamed", "off"),
        ("ssh.dev.azure.com/v3/corp", "origin", "https://dev.azure.com/corp/shop/_git/api", "off"),
        ("ssh.dev.azure.com/v3/corp", "origin", "git@ssh.dev.azure.com:v3/me/hobby/game", ""),
        ("git.corp.com/scm", "origin", "https://git.corp.com/scm/shop/api", "off"),
    ],
)
def test_off_holds_under_every_name_of_a_project(machine, pattern, remote, url, routed):
    find_project(repo := machine.project())
    machine_settings().set(("projects", pattern), "off")
    machine.git("config", f"remote.{remote}.url", url, cwd=repo)
    assert route(find_project(repo)) == routed


def test_a_folder_that_is_off_is_off_in_its_worktrees_and_clones_until_the_project_is_named(machine):
    repo, tree, scratch = machine.project("clients/a"), machine.home / "tree", machine.home / "scratch"
    machine.git("worktree", "add", "-q", tree, cwd=repo)
    machine.git("clone", "-q", repo, scratch, cwd=repo)
    machine_settings().set(("projects", "~/clients/*"), "off")
    assert [route(find_project(folder)) for folder in (tree, scratch)] == ["off", "off"]
    machine_settings().set(("projects", "example.com/acme/clients/a"), "~/tyl")
    assert route(find_project(tree)) == str(machine.vault)


@pytest.mark.parametrize("reach", [[], ["--match", "~/work"]])
def test_no_agent_is_given_the_earlier_notes_of_a_project_that_is_off(box, reach):
    work, hobby = box.project("work"), box.project("hobby")
    name = box.tyl("remember", "The deploy of Falcon is secret", cwd=work)["name"]
    box.tyl("project", "use", "off", *reach, cwd=work)
    with mcp(box, hobby) as server:
        assert server.call("recall", query="deploy of Falcon")["results"] == []
        assert "No note" in server.refusal("show", note=name)
    agent = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "s1"}
    for command in ("list", "log"):
        assert "falcon" not in str(box.tyl(command, cwd=hobby, env=agent)).lower()
    assert "Falcon" in str(box.tyl("recall", "deploy", cwd=hobby))


def test_notes_filed_under_another_spelling_are_served(box):
    repo = box.project()
    box.git("remote", "set-url", "origin", "https://dev.azure.com/acme/shop/_git/api", cwd=repo)
    box.note("knowledge/a.md", "Always sign releases", type="rule", project="ssh.dev.azure.com/v3/acme/shop/api")
    assert "sign releases" in box.tyl("primer", cwd=repo)["text"]


def test_where_git_cannot_tell_the_user_is_asked_and_nothing_is_shared(box):
    first = box.project("first")
    box.tyl("remember", "Always bill by the hour", cwd=first)
    box.git("clone", "-q", first, second := box.home / "second", cwd=first)
    box.git("remote", "set-url", "origin", "https://example.com/globex/shop", cwd=second)
    start = json.dumps({"hook_event_name": "SessionStart", "cwd": str(second), "session_id": "s", "source": "startup"})
    told = box.run("tyl", "hook", stdin=start).stdout
    assert "tyl project alias example.com/acme/first" in told
    assert "by the hour" not in told
    assert box.tyl("project", cwd=second)["may_be"] == ["example.com/acme/first"]
    assert box.tyl("project", "alias", "example.com/acme/first", cwd=second)["may_be"] == []


def test_lint_names_notes_that_are_not_served_where_their_writer_meant(box):
    box.tyl("remember", "Always sign releases", cwd=box.project("api"))
    box.note("knowledge/bare.md", "Use tabs", project="api")
    box.note("knowledge/api/rule/plain.md", "Never push on Fridays")
    box.note("knowledge/general/fact/fine.md", "The office is in Oslo")
    problems = box.run("tyl", "lint", check=False).stdout.splitlines()
    named = [line.partition(":")[0] for line in problems if "`project: example.com/acme/api`" in line]
    assert named == ["knowledge/api/rule/plain.md", "knowledge/bare.md"]
    assert "fine.md" not in str(problems)


def test_notes_under_a_first_commit_stay_with_the_checkout_that_wrote_them(box):
    first = box.project("first", remote=False)
    box.git("clone", "-q", first, second := box.home / "second", cwd=first)
    box.git("remote", "set-url", "origin", "https://example.com/globex/shop", cwd=second)
    commit = box.git("rev-list", "--max-parents=0", "HEAD", cwd=first).strip()
    box.note("knowledge/old.md", "Always bill by the hour", type="rule", project=commit)
    box.caller().vault.local.set(("checkouts", commit), str(first))
    assert "by the hour" in box.hook("SessionStart", first, source="startup")
    assert "by the hour" not in box.hook("SessionStart", second, source="startup")
    assert box.tyl("project", cwd=second)["may_be"] == [commit]
    box.tyl("project", "alias", commit, cwd=second)
    assert "by the hour" in box.hook("SessionStart", second, source="startup")


@pytest.mark.parametrize("pull", [("tyl", "pull"), ("git", "pull", "-q"), ()])
def test_notes_under_a_first_commit_stay_with_their_project_on_another_machine(box, pull):
    shop = box.project("Shop", remote=False)
    box.git("clone", "-q", shop, blog := box.home / "blog", cwd=shop)
    box.git("remote", "remove", "origin", cwd=blog)
    commit = box.git("rev-list", "--max-parents=0", "HEAD", cwd=shop).strip()
    box.git("clone", "-q", box.vault, elsewhere := box.home / "elsewhere")
    box.write("knowledge/shop/rule/old.md", f"---\ntype: rule\nproject: {commit}\n---\nBill by the hour\n", elsewhere)
    box.commit(elsewhere)
    if pull:
        box.git("remote", "add", "origin", elsewhere)
        box.git("config", "branch.main.remote", "origin")
        box.git("config", "branch.main.merge", "refs/heads/main")
        box.run(*pull, cwd=box.vault)
    else:
        box.tyl("init", box.home / "joined", "--from", elsewhere, "--no-agents")
        machine_settings().set("vault", str(box.home / "joined"))
    assert "by the hour" in box.hook("SessionStart", shop, source="startup")
    assert "by the hour" not in box.hook("SessionStart", blog, source="startup")
    assert commit in box.tyl("project", cwd=blog)["may_be"]
