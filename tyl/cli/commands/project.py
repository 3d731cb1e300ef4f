"""Show which project this is, or choose the vault for it.

Keep work and personal memory apart by sending a project, or all of an owner's, to another vault or to `off`.
"""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from tyl.cli.options import Subcommands, caller_of
from tyl.clients.markers import shell_author
from tyl.host.errors import TylError
from tyl.output.terminal import Report, table
from tyl.vault.routing import add_alias, allow_all_owners, describe, let_out, use_vault
from tyl.worker.start import start_if_asked
lazy from tyl.sync.exchange import tidy_unsent

EXAMPLE = "tyl project\ntyl project use ~/work-memory --owner\ntyl project use off"


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "show")
    actions.add("show", "Show this project's id and its vault.", "tyl project show")
    use = actions.add(
        "use", "Send this project's memory to a vault, or switch it off.", "tyl project use ~/work-memory --owner"
    )
    use.add_argument("target", metavar="VAULT|off", help="a vault's path, `default` or `off`")
    reach = use.add_mutually_exclusive_group()
    reach.add_argument("--owner", action="store_true", help="for every project of this one's owner")
    reach.add_argument(
        "--match", default="", metavar="PATTERN", help="for the remotes or folders that fit, such as '~/work/*'"
    )
    alias = actions.add(
        "alias",
        "Join this project with another name for it, on every machine.",
        "tyl project alias github.com/acme/old-name",
    )
    alias.add_argument("id", metavar="ID", help="the other project's id or remote address")
    actions.add(
        "allow-all", "Learn from every owner's projects into this vault, without asking.", "tyl project allow-all"
    )


def run(args: Namespace) -> Report:
    if args.action == "use":
        for vault in use_vault(Path.cwd(), shell_author(), args.target, whole_owner=args.owner, pattern=args.match):
            with suppress(TylError):  # else the next sync holds the unpushed notes back
                if tidy_unsent(vault):
                    let_out(vault)
            start_if_asked(vault)
    elif args.action == "alias":
        add_alias(caller_of(args), args.id)
    elif args.action == "allow-all":
        allow_all_owners(caller_of(args))
    found = describe(Path.cwd(), args.vault)
    rows = {
        "project": found.project or "none, so notes saved here are global",
        "folder": found.folder,
        "vault": found.vault,
    }
    rows["also known as"] = ", ".join(found.aliases)
    rows["also has the notes of"] = ", ".join(found.also_serves)
    if found.may_be:
        rows["may be the same as"] = f"{', '.join(found.may_be)}; if so, run `tyl project alias ID`"
    rows["held"] = found.held
    return Report(found, table((key, value) for key, value in rows.items() if value))
