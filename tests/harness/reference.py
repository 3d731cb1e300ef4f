"""Write docs/commands.md from the commands' own help."""

import argparse
from pathlib import Path

from tyl.cli.main import GROUPS, command_parser

PAGE = Path(__file__).parents[2] / "docs" / "commands.md"
INTRODUCTION = """# Commands

<!-- Written by `python -m tests.harness.reference`; change the command's help instead. -->

Every command also takes `--json`, to print its result as JSON, and `--vault PATH`. Nothing prompts without a terminal.
"""


def with_subcommands(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from with_subcommands(inner)


def section(parser):
    """Built from the parser's parts, since the layout of `--help` differs between versions of Python."""
    own = [action for action in parser._actions if action.dest not in ("help", "json", "vault", "action")]
    rows = [f"| {cell(f'`{spelling(action)}`')} | {cell(action.help or '')} |" for action in own]
    table = "\n".join(["| argument | meaning |", "|---|---|", *rows]) if rows else ""
    example = "\n".join(line.strip() for line in parser.epilog.splitlines()[1:])
    return "\n\n".join(
        filter(None, [f"### {parser.prog}", parser.description.strip(), table, f"```sh\n{example}\n```"])
    )


def spelling(action):
    value = action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper())
    if action.option_strings:
        return ", ".join(action.option_strings) + ("" if action.nargs == 0 else f" {value}")
    return f"[{value}]" if action.nargs in ("?", "*") else value


def cell(text):
    return text.replace("|", "\\|").replace("%%", "%")


def reference():
    parts = [INTRODUCTION.strip()]
    for group, names in GROUPS.items():
        parts += [
            f"## {group}",
            *(section(parser) for name in names for parser in with_subcommands(command_parser(name))),
        ]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8", newline="\n")
