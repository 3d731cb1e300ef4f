"""Commit hand edits, and exchange changes with the vault's git remote.

From then on it also runs by itself when an agent's session starts or ends.
"""

from argparse import ArgumentParser, Namespace
from pathlib import PurePosixPath

from tyl.cli.options import caller_of
from tyl.host.errors import TylError
from tyl.host.messages import command_line, counted
from tyl.output.terminal import Report, agrees, is_interactive, styled, table, tell
from tyl.sync.exchange import Synced, is_undecided, start_syncing_in_background, sync
from tyl.sync.remote import find_remote, full_address, set_remote, upload, without_credentials
from tyl.vault.merging import Clash, Kind
from tyl.vault.vault import Caller

EXAMPLE = "tyl sync --remote git@github.com:me/memory.git\ntyl sync"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--remote", metavar="URL", help="set the remote: a private repository of your own")
    parser.add_argument("--yes", action="store_true", help="do not ask before the first upload")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    vault = caller.vault
    if args.remote is not None:
        address = full_address(args.remote)
        _announce(caller, without_credentials(address), args.yes)
        set_remote(vault, address)
    elif is_undecided(vault) and (remote := find_remote(vault)):
        _announce(caller, remote.shown, args.yes)
    report = reported(sync(vault))
    if caller.is_person and start_syncing_in_background(vault):
        return report._replace(text=f"{report.text}\nFrom now on, tyl also syncs when a session starts or ends.")
    return report


def reported(synced: Synced) -> Report:
    counts = {
        "committed {} edited by hand": (synced.committed, "file"),
        "pulled {}": (synced.pulled, "file"),
        "pushed {}": (synced.pushed, "commit"),
    }
    done = ", ".join(text.format(counted(*count)) for text, count in counts.items() if count[0])
    warnings = [*map(told, synced.conflicts), *(f"Held back: {held}" for held in synced.held_back)]
    if synced.purged_again:
        notes = counted(len(synced.purged_again), "purged note")
        warnings.append(f"Removed {notes} that plain git had brought back; run `tyl purge --history` again.")
    lines = [f"{synced.remote}: {done or 'nothing to do'}.", *synced.pull_requests]
    return Report(synced, "\n".join([*lines, *(styled(warning, "yellow") for warning in warnings)]))


def told(clash: Clash) -> str:
    is_note, name = clash.path.lower().endswith(".md"), PurePosixPath(clash.path).stem
    if clash.kind is Kind.DELETED:
        step = f"`{command_line('tyl', 'forget', name)}` deletes it" if is_note else "delete it again if it should go"
        return f"Conflict: {clash.path} was changed on one machine and deleted on another. It is kept; {step}."
    step = "`tyl conflicts` shows both" if is_note else "delete the one that you do not want"
    return f"Conflict: {clash.path} was changed on two machines. The other version is {clash.sibling}; {step}."


def _announce(caller: Caller, address: str, agreed: bool) -> None:
    found = upload(caller)
    rows = [(project or "(every project)", counted(count, "note")) for project, count in found.projects.items()]
    rows += [("(private, committed with git)", counted(found.private, "file"))] if found.private else []
    listed = "".join(f"\n  {line}" for line in table(rows).splitlines())
    tell(f"Syncing uploads these notes, with their history, to {address}:{listed}")
    if not agreed and is_interactive() and not agrees("Upload them?"):
        raise TylError("Nothing was uploaded; `tyl project use VAULT` keeps a project in another vault.")
