"""Record likes and dislikes, and see how sure tyl is of each.

The user's and the agent's own are kept apart. Only well-supported ones reach the primer.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from tyl.cli.options import Subcommands, caller_of
from tyl.mind.preferences import (
    Holder,
    Observation,
    Preference,
    forget_preference,
    list_preferences,
    observe,
    preference_history,
)
from tyl.output.terminal import Report, table
from tyl.vault.vault import require_person

EXAMPLE = "tyl prefs like table-driven tests\ntyl prefs list"


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "list")
    parser.set_defaults(holder=None)
    for name, summary, example, words in (
        ("like", "Record that something was liked.", "table-driven tests", "+"),
        ("dislike", "Record that something was disliked.", "mocks", "+"),
        ("list", "Show each preference with its uncertainty.", "--agent", ""),
        ("history", "Show how preferences changed, day by day.", "mocks", "*"),
        ("forget", "Drop what was observed about something.", "mocks", "+"),
    ):
        action = actions.add(name, summary, f"tyl prefs {name} {example}")
        if words:
            action.add_argument("subject", metavar="SUBJECT", nargs=words, help="a tool, a style or a way of working")
        whose = action.add_mutually_exclusive_group()
        for holder in Holder:
            whose.add_argument(f"--{holder}", dest="holder", action="store_const", const=holder, help=f"the {holder}'s")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if args.action == "list":
        found = list_preferences(caller.vault, args.holder)
        return Report({"preferences": found}, _table(found) or "No preferences yet; `tyl prefs like` records one.")
    subject = " ".join(args.subject)
    if args.action == "history":
        history = preference_history(caller.vault, args.holder, subject or None)
        snapshots = [snapshot for each in history for snapshot in each.snapshots]
        return Report({"history": history}, _table(snapshots) or "No preferences yet.")
    holder = args.holder or (Holder.USER if caller.is_person else Holder.AGENT)
    if holder is Holder.USER:
        require_person(caller, "record or forget their own preferences")
    if args.action == "forget":
        last = forget_preference(caller, holder, subject)
        return Report(last, f"Forgot what the {holder} thinks of {last.subject}.")
    (preference,) = observe(caller, [Observation(holder, subject, args.action == "like")])
    return Report(preference, _table([preference]))


def _table(preferences: Sequence[Preference]) -> str:
    rows = [
        (
            one.holder,
            one.subject,
            f"{one.score:.2f} ± {one.uncertainty:.2f}",
            f"+{one.likes} -{one.dislikes}",
            one.date,
            _verdict(one),
        )
        for one in preferences
    ]
    return table([("whose", "subject", "liking", "seen", "date", ""), *rows]) if rows else ""


def _verdict(preference: Preference) -> str:
    if not preference.supported:
        return "unsure"
    return "likes" if preference.likes > preference.dislikes else "dislikes"
