"""The uses of a command that send the user's text somewhere new, and so are refused in an agent's shell.

What only the user may do to a note, or to where a project's memory goes, is refused by the operation itself.
"""

import os
from argparse import Namespace
from collections.abc import Sequence

from tyl.cli.options import caller_of
from tyl.clients.markers import shell_author
from tyl.vault.vault import USER, only_the_user
lazy from tyl.host.models.model_choice import Provider
lazy from tyl.host.settings import machine_settings
lazy from tyl.sync.exchange import is_undecided
lazy from tyl.sync.remote import find_remote

_MODEL = "choose where their sessions are sent"
_UPLOAD = "choose where their memory is uploaded"


def refuse_agents(args: Namespace) -> None:
    if (author := shell_author()) != USER and (deed := _deed(args, author.client)):
        raise only_the_user(deed)


def connectable(clients: Sequence[str]) -> list[str]:
    """An agent may connect its own client, whose vendor has its session already."""
    author = shell_author()
    return [client for client in clients if author == USER or client == author.client]


def _deed(args: Namespace, client: str) -> str:
    match args:
        case Namespace(command="init") if args.llm not in (None, Provider.NONE) or args.llm_url or args.llm_model:
            return _MODEL
        case Namespace(command="init", url=str()) | Namespace(command="sync", remote=str()):
            return _UPLOAD
        case Namespace(command="sync" | "push") | Namespace(command="dream", pr=True) if _is_first_upload(args):
            return "agree to the first upload, with `tyl sync`"
        case Namespace(command="crystallize" | "dream") | Namespace(polish=True) if _is_model_overridden(client):
            return f"{_MODEL}, as TYL_LLM does"
        case Namespace(command="install", client=str(), dry_run=False) if args.client != client:
            return "give their memory to another client"
        case Namespace(command="import", yes=True):
            return "agree to the model calls"
        case Namespace(command="import", vault=str()):
            return "import with --vault, which also takes the projects that they keep apart"
    return ""


def _is_first_upload(args: Namespace) -> bool:
    vault = caller_of(args).vault
    return is_undecided(vault) and bool(find_remote(vault))


def _is_model_overridden(client: str) -> bool:
    chosen = machine_settings().get("llm", Provider.AUTO.value).strip().lower()
    allowed = ("", Provider.NONE, chosen, *([client] if chosen == Provider.AUTO else []))
    return os.environ.get("TYL_LLM", "").strip().lower() not in allowed
