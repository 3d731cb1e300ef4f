import pytest

from tyl.host.projects import find_project, remote_id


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
