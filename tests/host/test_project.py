import shutil

import pytest

from tyl.host import git
from tyl.host.addresses import remote_id
from tyl.host.projects import find_project


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme/api.git",
        "https://github.com/Acme/API/",
        "git@github.com:acme/api.git",
        "github.com:acme/api",
        "ssh://git@github.com:2222/acme/api.git",
        "https://user:p@ss@github.com/acme/api",
        "https://github.com/acme/api.git?token=abc",
    ],
)
def test_every_spelling_of_a_remote_gives_one_id_without_credentials(url):
    assert remote_id(url) == "github.com/acme/api"


@pytest.mark.parametrize("url", ["/srv/git/api.git", "../api", "file:///srv/api", "C:\\code\\api", "C:/code/api"])
def test_a_folder_is_no_remote_id(url):
    assert remote_id(url) == ""


def test_worktree_subfolder_and_second_clone_are_one_project(machine):
    repo = machine.project(files={"src/a.py": ""})
    machine.git("worktree", "add", "-q", machine.home / "tree", "-b", "feature", cwd=repo)
    machine.git("clone", "-q", repo, machine.home / "second", cwd=repo)
    machine.git("remote", "set-url", "origin", "git@example.com:acme/app.git", cwd=machine.home / "second")
    folders = (repo, repo / "src", machine.home / "tree", machine.home / "second")
    assert {find_project(folder).id for folder in folders} == {"example.com/acme/app"}
    assert find_project(machine.home / "tree").branch == "feature"


def test_projects_with_the_same_folder_name_differ(machine):
    with_git = [machine.project(f"{place}/app", {"a": place}, remote=False) for place in ("one", "two")]
    plain = [machine.write("a", "", machine.home / place / "app").parent for place in ("three", "four")]
    assert len({find_project(folder).id for folder in (*with_git, *plain)}) == 4


def test_the_home_folder_is_no_project_even_as_a_repository(machine):
    machine.git("init", "-q", cwd=machine.home)
    (machine.home / "scratch").mkdir()
    assert find_project(machine.home) is None
    assert find_project(machine.home / "scratch").root == machine.home / "scratch"


def test_notes_follow_a_project_that_gains_git_and_then_a_remote(box):
    folder = box.write("a.txt", "a", box.home / "grows").parent
    box.tyl("remember", "Always lint the folder", cwd=folder)
    box.git("init", "-q", cwd=folder)
    box.commit(folder)
    box.tyl("remember", "Always sign the commits", cwd=folder)
    box.git("remote", "add", "origin", "git@example.com:acme/grows.git", cwd=folder)
    primer = box.tyl("primer", cwd=folder)["text"]
    assert box.tyl("project", cwd=folder)["project"] == "example.com/acme/grows"
    assert "lint the folder" in primer
    assert "sign the commits" in primer


def test_alias_joins_a_fork_in_both_directions(box):
    upstream, fork = box.project("upstream"), box.project("fork")
    box.tyl("remember", "Always rebase upstream", cwd=upstream)
    box.tyl("remember", "Always squash forks", cwd=fork)
    assert "rebase upstream" not in box.tyl("primer", cwd=fork)["text"]
    box.tyl("project", "alias", "git@example.com:acme/upstream.git", cwd=fork)
    assert "rebase upstream" in box.tyl("primer", cwd=fork)["text"]
    assert "squash forks" in box.tyl("primer", cwd=upstream)["text"]


def at(machine, repo, url, remote="origin"):
    machine.git("config", f"remote.{remote}.url", url, cwd=repo)
    return find_project(repo)


def cloned(machine, source, name):
    machine.git("clone", "-q", source, machine.home / name, cwd=machine.home)
    return machine.home / name


@pytest.mark.parametrize(
    ("id", "urls"),
    [
        (
            "dev.azure.com/acme/shop/api",
            [
                "https://acme@dev.azure.com/acme/shop/_git/api",
                "git@ssh.dev.azure.com:v3/acme/shop/api",
                "https://acme.visualstudio.com/DefaultCollection/shop/_git/api",
                "acme@vs-ssh.visualstudio.com:v3/acme/shop/api",
            ],
        ),
        (
            "dev.azure.com/acme/api/api",
            ["https://dev.azure.com/acme/_git/api", "git@ssh.dev.azure.com:v3/acme/api/api"],
        ),
        (
            "git.corp.com/shop/api",
            ["https://git.corp.com/scm/SHOP/api.git", "ssh://git@git.corp.com:7999/shop/api.git"],
        ),
        (
            "gitlab.com/scm/team/api",
            ["https://gitlab.com/scm/team/api", "ssh://git@altssh.gitlab.com:443/scm/team/api"],
        ),
        (
            "github.com/acme/api",
            [
                "ssh://git@ssh.github.com:443/acme/api.git",
                "https://proxy.example/https://github.com/acme/api.git",
                "https://proxy.example/github.com/acme/api.git",
            ],
        ),
    ],
)
def test_a_hosts_addresses_for_one_repository_are_one_project(machine, id, urls):
    repo = machine.project()
    assert {at(machine, repo, url).id for url in urls} == {id}


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_an_ssh_alias_is_the_host_that_it_stands_for(machine):
    machine.write(".ssh/config", "Host Work\n  HostName ssh.github.com\n", machine.home)
    assert at(machine, machine.project(), "git@Work:acme/api.git").ids[:2] == ("github.com/acme/api", "work/acme/api")


@pytest.mark.parametrize(
    ("url", "start", "replacement"),
    [
        ("https://github.com/acme/api", "https://github.com/acme/", "git@github.com-work:acme/"),
        ("https://github.com/acme/api", "https://github.com/", "https://mirror.example/cache/"),
        ("work:api", "work:", "git@github.com:acme/"),
    ],
)
def test_instead_of_does_not_change_the_project(machine, url, start, replacement):
    machine.git("config", "--global", f"url.{replacement}.insteadOf", start, cwd=machine.home)
    assert at(machine, machine.project(), url).id == "github.com/acme/api"


@pytest.mark.parametrize("url", ["http://proxy@127.0.0.1:4711/git/acme/api", "git@work:acme/api.git"])
def test_an_address_that_hides_its_host_is_the_known_project_with_that_name(machine, url):
    find_project(machine.project("api"))
    assert at(machine, machine.project("second"), url).id == "example.com/acme/api"


def test_a_clone_keeps_its_former_name_when_its_remote_and_its_folder_change(machine):
    find_project(repo := machine.project("api"))
    renamed = at(machine, repo.rename(machine.home / "core"), "https://example.com/newco/core")
    assert renamed.ids[:2] == ("example.com/newco/core", "example.com/acme/api")


def test_another_repository_in_the_same_folder_inherits_nothing(machine):
    find_project(repo := machine.project("api"))
    (repo / ".git").rename(machine.home / "old")
    machine.project("api", {"other": "x"})
    found = at(machine, repo, "https://example.com/b/c")
    assert "example.com/acme/api" not in (*found.ids, *found.kin)


def test_a_fork_has_its_upstreams_notes_but_not_those_of_any_other_remote(machine):
    at(machine, repo := machine.project(), "https://example.com/corp/app", "upstream")
    found = at(machine, repo, "https://example.com/rival/app", "theirs")
    assert "example.com/corp/app" in found.ids
    assert found.kin == ("example.com/rival/app",)


def test_a_local_clone_is_its_source_also_once_that_is_gone(machine):
    scratch = cloned(machine, cloned(machine, source := machine.project(), "first"), "second")
    assert find_project(scratch).id == "example.com/acme/app"
    source.rename(machine.home / "away")
    assert find_project(scratch).id == "example.com/acme/app"


@pytest.mark.parametrize("names", [("acme", "globex"), ("acme/shop", "globex/shop")])
def test_two_projects_from_one_template_share_no_name_that_either_had(machine, names):
    starter, had = machine.project("starter"), []
    repos = [cloned(machine, starter, name) for name in names]
    for repo in repos:
        machine.git("remote", "remove", "origin", cwd=repo)
        had.append(find_project(repo).id)
    now = [at(machine, repo, f"https://example.com/{place}/shop") for place, repo in enumerate(repos)]
    assert [[id in project.ids for id in had] for project in now] == [[True, False], [False, True]]


def test_a_name_that_two_clones_have_left_for_different_ones_is_neithers(machine):
    starter = machine.project("starter")
    repos = [starter, cloned(machine, starter, "second")]
    at(machine, repos[1], "https://example.com/acme/starter")
    find_project(starter)
    for place, repo in enumerate(repos):
        machine.git("remote", "set-url", "origin", f"https://example.com/{place}/shop", cwd=repo)
    assert [find_project(repo).kin for repo in repos] == [("example.com/acme/starter",)] * 2


def test_a_repository_that_git_refuses_is_known_by_its_remote(machine):
    with_remote, without = machine.project("a"), machine.project("b", remote=False)
    machine.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    assert (find_project(with_remote).id, find_project(without).unplaced) == ("example.com/acme/a", True)


def test_a_checkout_that_has_been_seen_needs_no_git(machine, monkeypatch):
    machine.git("init", "-q", "empty", cwd=machine.home)
    repos = [repo := machine.project(), cloned(machine, repo, "scratch"), machine.home / "empty"]
    seen = [find_project(repo) for repo in repos]
    monkeypatch.delattr(git, "start")
    assert [find_project(repo) for repo in repos] == seen
