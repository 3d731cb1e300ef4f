"""Save something for agents to know.

The note belongs to the project that you are in. Text that opens with "always" or "never" is a rule.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of, text_of
from tyl.guards.triggers import Triggers
from tyl.output.reports import saved_text
from tyl.output.terminal import Report
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.notes.note import Evidence
lazy from tyl.sessions.catch_up import catch_up

EXAMPLE = (
    'tyl remember "Always run make check before a commit"\ngit log -1 --format=%B | tyl remember - --type decision'
)


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="+", help="the note, or - to read it from standard input")
    parser.add_argument("--type", default="", help="rule, decision, lesson, fact (the default), reference, status...")
    parser.add_argument("--title", default="", help="one line that stands alone; by default the first sentence")
    parser.add_argument("--tag", action="append", default=[], help="may be repeated")
    parser.add_argument(
        "--evidence", type=str.lower, choices=[str(kind) for kind in Evidence], help="how well it is established"
    )
    parser.add_argument("--global", dest="everywhere", action="store_true", help="for all projects")
    parser.add_argument(
        "--path", action="append", default=[], metavar="GLOB", help="serve it when an agent touches these files"
    )
    for flag, metavar, what in (
        ("--on-command", "WORDS", "a command with these words"),
        ("--on-edit", "GLOB", "a write to these files"),
        ("--on-text", "TEXT", "an edit that adds this text"),
    ):
        help = f"a rule stops {what}, once; any other note is shown; may be repeated"
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=help)
    parser.add_argument(
        "--supersedes",
        action="append",
        default=[],
        metavar="NOTE",
        help="a note that this one replaces; may be repeated",
    )
    parser.add_argument("--amends", default="", metavar="NOTE", help="make this the text of an existing note")
    parser.add_argument("--quote", default="", help="for agents: the user's own sentences that the note rests on")


def run(args: Namespace) -> Report:
    evidence = Evidence(args.evidence) if args.evidence else None
    given = (
        args.type,
        args.title,
        args.tag,
        evidence,
        args.everywhere,
        args.path,
        args.quote,
        [name for name in args.supersedes if name],
        args.amends,
    )
    caller = caller_of(args)
    if args.quote and caller.author.session:
        catch_up(caller.vault, caller.author.session)
    triggers = Triggers(args.on_command, args.on_edit, args.on_text)
    saved = save_draft(caller, Draft(text_of(args.text), *given, triggers=triggers))
    return Report(saved, saved_text(saved))
