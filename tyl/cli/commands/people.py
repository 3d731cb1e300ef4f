"""Keep the people and organizations that you work with.

A prompt that mentions one of them by name or alias gives the agent their note.
"""

import sys
from argparse import ArgumentParser, Namespace
from getpass import getpass

from tyl.cli.options import Subcommands, caller_of, text_of
from tyl.host.errors import TylError
from tyl.host.messages import one_line
from tyl.mind import passphrase
from tyl.mind.contacts import Contact, Person, add_contact, find_person, list_people, log_interaction
from tyl.output.reports import redacted_text, saved_text
from tyl.output.terminal import Report, styled, table
from tyl.vault.vault import Caller

EXAMPLE = 'tyl people add "Ada Lovelace" --primary\ntyl people log Ada "Agreed to freeze the API"'


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "list")
    add = actions.add("add", "Add someone, or add to what is known of them.", "tyl people add Ada --alias countess")
    add.add_argument("name", metavar="NAME", nargs="+")
    add.add_argument("--about", default="", metavar="TEXT", help="who they are, and how you work with them")
    add.add_argument("--alias", action="append", default=[], help="another name; may be repeated")
    add.add_argument(
        "--relationship",
        action="append",
        default=[],
        metavar="KIND[:NAME]",
        help="to you, as in 'colleague', or to another, as in 'works at:Acme'; may be repeated",
    )
    add.add_argument("--organization", "--org", action="store_true", help="not a person")
    add.add_argument("--primary", action="store_true", help="this is you")
    actions.add("list", "List everyone.", "tyl people list")
    show = actions.add("show", "Show someone, with their interactions.", "tyl people show Ada")
    show.add_argument("name", metavar="NAME", nargs="+")
    log = actions.add("log", "Record an interaction.", 'tyl people log Ada "Agreed to freeze the API"')
    log.add_argument("name", metavar="NAME")
    log.add_argument("text", metavar="TEXT", nargs="+", help="what happened, or - to read it from standard input")
    log.add_argument("--date", default="", help="when (default: today)")
    lock = actions.add(
        "passphrase", "Keep people from agents, except on machines that are verified.", "tyl people passphrase"
    )
    lock.add_argument("--remove", action="store_true", help="give people to agents on every machine again")
    actions.add("verify", "Give the passphrase on this machine, typed or on standard input.", "tyl people verify")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    match args.action:
        case "add":
            given = (args.about, args.organization, args.alias, args.relationship, args.primary)
            saved = add_contact(caller, Contact(" ".join(args.name), *given))
            return Report(saved, saved_text(saved))
        case "show":
            person = find_person(caller, " ".join(args.name))
            return Report(person, _person_text(person))
        case "log":
            logged = log_interaction(caller, args.name, text_of(args.text), args.date)
            lines = [f"Logged for {logged.title}, {logged.interaction.date}.", *redacted_text(logged.redacted)]
            return Report(logged, "\n".join(lines))
        case "passphrase":
            return _set_passphrase(caller, remove=args.remove)
        case "verify":
            passphrase.require_verifiable(caller)
            passphrase.verify(caller, _secret("Passphrase: "))
            return Report({"verified": True}, "Verified. Agents on this machine are given notes about people.")
    people = list_people(caller)
    rows = table(
        (
            one.title,
            _kind(one),
            one_line(", ".join(one.aliases), 40),
            one.interactions[-1].date if one.interactions else "",
        )
        for one in people
    )
    return Report({"people": people}, rows or "Nobody is known yet; `tyl people add NAME --primary` adds you.")


def _set_passphrase(caller: Caller, *, remove: bool) -> Report:
    passphrase.require_changeable(caller)
    chosen = None if remove else _secret("New passphrase: ")
    if chosen is not None and sys.stdin.isatty() and _secret("Again: ") != chosen:
        raise TylError("The two passphrases differ, so nothing was changed; try again.")
    passphrase.set_passphrase(caller, chosen)
    done = (
        "No passphrase is set now." if remove else "Set. On each other machine, run `tyl people verify` after a sync."
    )
    return Report({"passphrase": not remove}, done)


def _secret(question: str) -> str:
    return getpass(question) if sys.stdin.isatty() else text_of(["-"])


def _kind(person: Person) -> str:
    return "primary person" if person.primary else person.type


def _person_text(person: Person) -> str:
    facts = {
        "note": person.path,
        "aliases": ", ".join(person.aliases),
        "relationships": ", ".join(person.relationships),
    }
    head = f"{styled(person.title, 'bold')} ({_kind(person)})\n{table(row for row in facts.items() if row[1])}"
    return "\n\n".join(filter(None, (head, person.about, table(each[:2] for each in person.interactions))))
