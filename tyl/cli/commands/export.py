"""Write your notes as JSON Lines, or as a curated copy for Obsidian.

The JSON Lines go to standard output, and `tyl import jsonl` reads them back.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter

from tyl.cli.options import caller_of
from tyl.host.errors import UsageError
from tyl.host.messages import counted
from tyl.output.terminal import Report
from tyl.vault.vault import absolute
lazy from tyl.export.json_lines import export_lines
lazy from tyl.export.obsidian import export_obsidian

EXAMPLE = "tyl export > memory.jsonl\ntyl export --obsidian ~/Documents/Obsidian/Memory"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--obsidian", metavar="DIR", help="write current, trusted notes and map pages to this folder")
    parser.add_argument("--polish", action="store_true", help="have a model reword that copy for human readers")


def run(args: Namespace) -> Report:
    if args.polish and not args.obsidian:
        raise UsageError("--polish rewords the copy that --obsidian DIR makes; give both.")
    caller = caller_of(args)
    if not args.obsidian:
        # As bytes, since the console's encoding and line ends would lose text.
        sys.stdout.buffer.writelines(f"{line}\n".encode(errors="backslashreplace") for line in export_lines(caller))
        sys.stdout.buffer.flush()
        return Report(None, "")
    done = export_obsidian(caller, absolute(args.obsidian), polished=args.polish)
    lines = [f"Exported {counted(done.notes, 'note')} to {done.folder}."]
    reasons = Counter(each.reason for each in done.left_out)
    lines += [f"Left out {counted(count, 'file')}: {reason}." for reason, count in reasons.most_common()]
    lines += [f"Kept your version of {path}." for path in done.kept]
    lines += [f"Polished {counted(done.polished, 'note')}."] * args.polish
    lines += [f"  {path} keeps its text: {reason}" for path, reason in done.unpolished]
    return Report(done, "\n".join(lines))
