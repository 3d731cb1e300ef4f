"""Note the task in hand, for the agent to get back after compaction.

tyl makes one by itself before compaction and every ten turns. No model is called.
"""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of, text_of
from tyl.output.terminal import Report
from tyl.sessions.checkpoints import checkpoint

EXAMPLE = 'tyl checkpoint "Retries work; next, add jitter in upload.py"'


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("text", metavar="TEXT", nargs="*", help="or - for standard input; by default, recent events")


def run(args: Namespace) -> Report:
    saved = checkpoint(caller_of(args), text_of(args.text))
    return Report(saved, f"Checkpoint saved:\n{saved.text}")
