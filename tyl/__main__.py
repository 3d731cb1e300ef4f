"""The `tyl` command. A hook is dispatched before anything else is imported."""

import gc
import os
import sys
lazy from contextlib import suppress

lazy from tyl.cli.main import main as command
lazy from tyl.hooks.entry import main as hook
lazy from tyl.host.errors import TylError
lazy from tyl.vault.vault import find_vault
lazy from tyl.vault.working_tree import look_ahead


def main() -> None:
    # A client that runs Claude Code's hooks, but does not know their `args`, starts tyl without any.
    words = sys.argv[1:] or (["hook"] if "CLAUDE_PROJECT_DIR" in os.environ else [])
    if words[:1] == ["hook"] and {"-h", "--help"}.isdisjoint(words):
        gc.disable()
        hook(words[1:])
        status = 0
    else:
        gc.set_threshold(100_000)  # start-up and indexing make many objects and hardly any cycles
        if words[:1] in (["recall"], ["search"], ["show"], ["list"], ["primer"]) or words == ["index"]:
            _look_ahead()
        status = command(words)
    try:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()
    finally:
        os._exit(status)  # taking the interpreter down in order costs as much as a search


def _look_ahead() -> None:
    """In the usual vault. If the command turns out to mean another, or none, the look is simply not used."""
    with suppress(TylError, OSError, RuntimeError):  # the command itself reports these
        look_ahead(find_vault())


if __name__ == "__main__":
    main()
