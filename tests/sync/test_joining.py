import pytest

from tests.sync.clones import Clone, all_objects
from tyl.host.errors import TylError
from tyl.recall.answers import recall
from tyl.sync.remote import set_remote
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

AGENT = Author(Source.AGENT)


@pytest.fixture
def obsidian(machine):
    """A folder with a diary, not yet adopted."""
    clone = Clone(machine, "obsidian")
    clone.write("journal/monday.md", "Dear diary, the walrus called.\n")
    clone.write(".obsidian/app.json", '{"own": true}')
    return clone


def test_two_vaults_that_began_apart_join_without_siblings(machine, remote, laptop):
    desktop = Clone(machine, "desktop").start()
    laptop.write("identity/soul.md", "Be brief.\n")
    laptop.write("tyl.toml", "format = 1\n\n[aliases]\na = ['b']\n")
    (laptop.root / "welcome.md").unlink()
    laptop.sync()
    desktop.write("own.md", "Only here so far\n")
    desktop.write("dream-cues.md", "Look at the tests.\n")
    desktop.write("tyl.toml", "format = 1\nmind = false\n")
    desktop.join(remote)
    assert b"Only here" not in all_objects(machine, remote) and not desktop.vault.local.get("auto_sync", False)
    desktop.sync()
    laptop.sync()
    assert laptop.files() == desktop.files() and not laptop.siblings() and "welcome.md" not in laptop.files()
    assert (laptop.read("identity/soul.md"), laptop.read("dream-cues.md")) == ("Be brief.\n", "Look at the tests.\n")
    assert laptop.vault.settings.keys("aliases") == ["a"] and not laptop.vault.settings.get("mind", True)


@pytest.mark.parametrize("adopted_first", [False, True])
def test_an_adopted_folder_and_a_plain_vault_share_notes_but_not_the_diary(machine, remote, obsidian, adopted_first):
    plain = Clone(machine, "plain").start()
    plain.write("knowledge/port.md", "Staging listens on port 6543.\n")
    first, second = (obsidian, plain) if adopted_first else (plain, obsidian)
    first.start(remote)
    if not adopted_first:
        plain.write("knowledge/late.md", "Deploys wait for Tuesday.\n")
        plain.write("knowledge/port.md", "Staging listens on port 7654.\n")
    second.join(remote)
    assert not any(clone.sync().conflicts for clone in (second, first, second))
    for clone in (plain, obsidian):
        found = {hit.path for hit in recall(clone.caller(AGENT), "staging port walrus diary Tuesday").results}
        assert "tyl/knowledge/port.md" in found and "journal/monday.md" not in found and not clone.siblings()
        assert adopted_first or ("tyl/knowledge/late.md" in found and "7654" in clone.read("tyl/knowledge/port.md"))
    assert b"walrus" not in all_objects(machine, remote) and obsidian.read(".obsidian/app.json") == '{"own": true}'
    assert plain.is_clean()


def test_a_remote_with_only_a_readme_and_another_branch_name_is_used(machine, remote):
    made = machine.project("made", {"README.md": "# memory\n"}, remote=False)
    machine.git("push", "-q", remote, "main:master", cwd=made)
    laptop = Clone(machine, "laptop").start(remote)
    laptop.write("n.md", "By plain git\n")
    laptop.commit()
    laptop.git("push", "-q")
    assert machine.git("branch", cwd=remote).split() == ["master"]
    assert Clone(machine, "desktop").join(remote).files() == laptop.files()


def test_a_project_is_not_mistaken_for_a_vault(machine, remote):
    machine.git("push", "-q", remote, "main", cwd=machine.project(files={"app.py": "pass\n"}))
    laptop = Clone(machine, "laptop").start()
    set_remote(laptop.vault, str(remote))
    for attempt in (laptop.sync, lambda: Clone(machine, "desktop").join(remote)):
        with pytest.raises(TylError, match=r"no (tyl )?vault"):
            attempt()
    assert "app.py" not in laptop.files() and not (machine.home / "desktop").exists()


@pytest.mark.parametrize("settings", ['folder = "tyl"\ninclude = ["journal"]\n', "format = 1\n"])
def test_a_remote_cannot_open_a_private_folder(machine, remote, obsidian, settings):
    obsidian.start(remote)
    other = Clone(machine, "other").join(remote)
    other.write("tyl.toml", settings)
    other.commit()
    other.git("push", "-q")
    with pytest.raises(TylError, match=r"private files such as"):
        obsidian.sync()
    assert obsidian.vault.is_private("journal/monday.md") and b"walrus" not in all_objects(machine, remote)
    obsidian.write("tyl.toml", settings if "folder" in settings else f'{settings}folder = ""\n')
    obsidian.sync()
    assert b"walrus" in all_objects(machine, remote)


def test_a_private_file_is_never_overwritten(machine, remote, obsidian):
    obsidian.start(remote)
    other = Clone(machine, "other").join(remote)
    other.write("journal/monday.md", "Another Monday.\n")
    other.write("tyl/n.md", "Shared\n")
    other.commit()
    other.sync()
    (clash,) = obsidian.sync().conflicts
    assert "walrus" in obsidian.read("journal/monday.md") and "Another" in obsidian.read(clash.sibling)
    assert obsidian.read("tyl/n.md") == "Shared\n"
    obsidian.sync()
    assert b"walrus" not in all_objects(machine, remote)


@pytest.mark.parametrize("start", ["missing", "empty", "vault"])
def test_a_mistyped_address_can_be_corrected(machine, remote, laptop, start):
    desktop = Clone(machine, "desktop")
    if start == "vault":
        desktop.start()
    elif start == "empty":
        desktop.root.mkdir()
    before = desktop.root.exists(), desktop.files()
    with pytest.raises(TylError, match="Could not fetch"):
        desktop.join(remote.with_name("typo.git"))
    assert (desktop.root.exists(), desktop.files()) == before
    assert desktop.join(remote).files() == laptop.files()


def test_init_says_what_it_finds_to_import(machine):
    assert "tyl import" not in machine.run("tyl", "init", "--no-agents").stdout
    project = machine.project(files={"AGENTS.md": "Use tabs."})
    assert "tyl import" not in machine.run("tyl", "init", "--no-agents", cwd=project).stdout  # it is read in place
    machine.write(".claude/CLAUDE.md", "Be brief.", machine.home)
    assert "tyl import instructions" in machine.run("tyl", "init", "--no-agents").stdout
