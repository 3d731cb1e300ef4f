"""Write reflective entries, and see their trend."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence

from tyl.cli.options import Subcommands, caller_of, positive, text_of
from tyl.host.messages import one_line
from tyl.mind.reflections import RANGES, JournalEntry, add_entry, list_entries
from tyl.output.reports import saved_text
from tyl.output.terminal import Report, table

EXAMPLE = 'tyl journal add "The migration went well once we split it" --mood relieved --valence 0.6\ntyl journal list'

_BARS = "▁▂▃▄▅▆▇█"
_SHOWN = 20
_MEANINGS = {
    "agency": "from 0, followed instructions, to 1, set the course",
    "entropy": "from 0, orderly, to 1, chaotic",
    "valence": "from -1, it went badly, to 1, it went well",
    "salience": "from 0, forgettable, to 1, a turning point",
}


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "list")
    parser.set_defaults(limit=None)
    add = actions.add("add", "Write an entry.", EXAMPLE.partition("\n")[0])
    add.add_argument("text", metavar="TEXT", nargs="+", help="the entry, or - to read it from standard input")
    add.add_argument("--mood", default="", help="a word or two")
    for name, meaning in _MEANINGS.items():
        add.add_argument(f"--{name}", type=float, metavar="X", help=meaning)
    listing = actions.add("list", "Show the last entries, and each measure as a sparkline.", "tyl journal list -n 50")
    listing.add_argument("-n", "--limit", type=positive, metavar="N", help="how many (default 20; with --json, all)")


def run(args: Namespace) -> Report:
    if args.action == "add":
        measures = {name: value for name in RANGES if (value := getattr(args, name)) is not None}
        saved = add_entry(caller_of(args), text_of(args.text), args.mood, measures)
        return Report(saved, saved_text(saved))
    entries = list_entries(caller_of(args), args.limit or (-1 if args.json else _SHOWN))
    rows = table((entry.date, one_line(entry.mood, 20), one_line(entry.title, 60), entry.name) for entry in entries)
    text = f"{rows}\n\n{_trend(entries)}".strip()
    return Report({"entries": entries}, text or "The journal is empty; `tyl journal add` writes in it.")


def _trend(entries: Sequence[JournalEntry]) -> str:
    """On each measure's whole range, so that a small change looks small."""
    rows = []
    for name, (low, high) in RANGES.items():
        values = [getattr(entry, name) for entry in entries]
        if known := [value for value in values if value is not None]:
            bars = ("·" if value is None else _BARS[round((value - low) / (high - low) * 7)] for value in values)
            rows.append((name, "".join(bars), f"last {known[-1]:g}"))
    return table(rows)
