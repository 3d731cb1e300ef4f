import os
import sys

import pytest

from tyl.mind.contacts import Contact, add_contact, find_person, log_interaction
from tyl.primer.just_in_time import for_prompt
from tyl.vault.hand_edits import commit_hand_edits

AGENT = {"CLAUDECODE": "1"}
PASSPHRASE = "correct hörse battery"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
MENTIONS = {
    "what did priya\nraman want here?": ["Priya Raman"],
    "Priya Raman's patch broke it": ["Priya Raman"],
    "ping PR about it": ["Priya Raman"],
    "Jose Nunez reviewed this": ["José Núñez"],
    "send it to Will when done": ["Will"],
    "cc @Will.": ["Will"],
    "mark chen owns that": ["Mark Chen"],
    "Ada Byron needs it": ["Ada Byron"],
    "Ada needs it": ["Ada"],
    "the Acme Corp contract": ["Acme Corp"],
    "请问王小明怎么说": ["王小明"],
    "it will fail": [],
    "will": [],
    "Mark the test as slow. Mark it twice": [],
    "add a question mark": [],
    "THIS WILL BREAK": [],
    "the Adapter in Ada_utils.py and /home/Ada/app": [],
    "which corp proxy is it?": [],
}


def test_adding_someone_again_adds_to_their_note(box):
    acme = box.tyl("people", "add", "Acme", "--org")
    first = box.tyl("people", "add", "Ada", "Lovelace", "--alias", "countess", "--relationship", "colleague")
    more = ("--alias", "AAL", "--relationship", "works at:acme", "--about", "Owns the compiler.")
    second = box.tyl("people", "add", "ada lovelace", *more)
    assert (second["path"], second["action"]) == (first["path"], "updated")
    ada = box.tyl("people", "show", "Countess")
    assert (ada["title"], ada["aliases"], ada["about"]) == ("Ada Lovelace", ["countess", "AAL"], "Owns the compiler.")
    assert ada["relationships"] == ["colleague", f"works at [[{acme['name']}]]"]
    assert box.tyl("show", "Acme")["backlinks"] == [first["name"]]
    assert box.tyl("status")["federations"]["people"] == 2


def test_interactions_are_dated_redacted_and_survive_a_rename(box):
    user = box.caller()
    saved = add_contact(user, Contact("Ada Lovelace", f"Her token is {TOKEN}", aliases=[TOKEN]))
    log_interaction(user, "Ada", f"Sent me {TOKEN}")
    box.tyl("people", "log", "lovelace", "Met at the summit", "--date", "2 Jan 2025")
    (box.vault / saved.path).rename(box.vault / "people/Ada.md")
    first, second = find_person(user, "Ada").interactions
    assert first == ("2025-01-02", "Met at the summit", "user", "laptop") and "REDACTED" in second.text
    assert TOKEN not in box.git("log", "-p")


def test_a_wrong_name_or_date_gets_a_message(box):
    for name in ("Ada Lovelace", "Ada Byron"):
        add_contact(box.caller(), Contact(name))
    assert "fits Ada Byron, Ada Lovelace" in box.fails("people", "show", "Ada")
    assert "Nobody is known as 'Acme'" in box.fails("people", "add", "Bob", "--relationship", "works at:Acme")
    assert "YYYY-MM-DD" in box.fails("people", "log", "Byron", "Met", "--date", "3/4/2025", status=2)
    assert "name is empty" in box.fails("people", "add", " ", status=2)


def test_a_prompt_recalls_whom_it_names_and_nobody_for_an_everyday_word(box, agent):
    for name in ("Will", "Mark Chen", "José Núñez", "Ada", "Ada Byron", "王小明"):
        box.note(f"people/{name}.md", "Reviews our changes.", type="person")
    box.note("people/Priya Raman.md", "Owns billing.", type="person", aliases=["PR"])
    box.note("people/Acme Corp.md", "Pays us.", type="organization")
    found = {prompt: [path[7:-3] for path in for_prompt(agent, prompt, ()).notes] for prompt in MENTIONS}
    assert found == MENTIONS


def test_a_mention_brings_the_last_interaction_once(box, agent):
    add_contact(box.caller(), Contact("Priya Raman", "Owns billing.", aliases=["Priya"], relationships=["manager"]))
    log_interaction(box.caller(), "Priya", "Agreed to freeze the API", "2025-03-01")
    served = for_prompt(agent, "draft a note to Priya", ())
    assert (
        "Priya Raman: Owns billing. (also called Priya; manager; on 2025-03-01: Agreed to freeze the API)"
        in served.text
    )
    assert for_prompt(agent, "draft a note to Priya", served.notes).text == ""


def test_people_are_kept_from_agents_until_the_machine_is_verified(box, desktop, sync):
    box.tyl("people", "add", "Ada Quillfeather", "--primary")
    box.tyl("people", "add", "Priya Raman", "--about", "Owns billing.")
    box.tyl("people", "passphrase", stdin=f"{PASSPHRASE}\n")
    sync()

    def given_to_agents(machine):
        prompt = machine.hook("UserPromptSubmit", machine.home, os.urandom(4).hex(), prompt="ask Priya Raman")
        commands = (["primer"], ["recall", "Priya billing"], ["list"], ["people"], ["people", "show", "Priya"])
        return [prompt, *(machine.run("tyl", *words, env=AGENT, check=False).stdout for words in commands)]

    assert all("Raman" in text or "Quillfeather" in text for text in given_to_agents(box))
    locked = "".join(given_to_agents(desktop))
    assert not any(word in locked for word in ("Raman", "Quillfeather", "do not know who", "scrypt"))
    assert "not the passphrase" in desktop.fails("people", "verify", stdin="wrong guess")
    assert "Only the user" in desktop.fails("people", "verify", stdin=PASSPHRASE, env=AGENT)
    assert "already set" in desktop.fails("people", "passphrase", "--remove")
    desktop.tyl("people", "verify", stdin="correct ho\u0308rse battery\r\n")
    assert all("Raman" in text or "Quillfeather" in text for text in given_to_agents(desktop))


def test_the_passphrase_is_kept_only_as_a_salted_hash_that_is_not_searched(box):
    assert "unrecognized" in box.fails("people", "passphrase", PASSPHRASE, status=2)
    assert "fewer than 8" in box.fails("people", "passphrase", stdin="short")
    hashes = set()
    for _ in range(2):
        box.tyl("people", "passphrase", stdin=PASSPHRASE)
        hashes.add(stored := box.caller().vault.settings.get("people.passphrase", ""))
    assert len(hashes) == 2 and "battery" not in box.git("log", "-p")
    assert stored not in str(box.tyl("recall", f"scrypt passphrase {stored}"))
    box.write("tyl.toml", (box.vault / "tyl.toml").read_text() + "# edited by hand\n")
    assert commit_hand_edits(box.caller().vault).paths == ("tyl.toml",)  # the hash is not held back as a secret
    box.tyl("people", "passphrase", "--remove")
    assert "No passphrase is set" in box.fails("people", "verify", stdin=PASSPHRASE)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_typed_passphrase_is_asked_for_twice_and_not_echoed(box):
    import pty
    import subprocess

    screen, terminal = pty.openpty()
    streams, shown = dict.fromkeys(("stdin", "stdout", "stderr"), terminal), b""
    with subprocess.Popen(["tyl", "people", "passphrase"], cwd=box.home, start_new_session=True, **streams) as process:
        os.close(terminal)
        for expected in (b"New passphrase: ", b"Again: ", b"Set."):
            while expected not in shown:
                shown += os.read(screen, 1000)
            if expected != b"Set.":
                os.write(screen, b"correct horse\n")
    os.close(screen)
    assert process.returncode == 0 and b"horse" not in shown
    assert box.tyl("people", "verify", stdin="correct horse") == {"verified": True}


def test_adding_an_alias_does_not_make_an_agents_guess_the_users_word(box):
    box.tyl("people", "add", "Bob", "--about", "Probably approves all deploys", env={"CLAUDECODE": "1"})
    saved = box.tyl("people", "add", "Bob", "--alias", "bobby")
    assert (saved["action"], saved["source"]) == ("updated", "agent")


def test_a_known_organization_cannot_become_the_primary_person(box):
    box.tyl("people", "add", "Acme", "--org")
    assert "is an organization" in box.fails("people", "add", "Acme", "--primary")
