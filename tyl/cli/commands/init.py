"""Make, adopt or clone a vault, and connect your agents to it.

A folder that already holds notes is adopted: none of them is changed, committed or shown to an agent.
On a terminal it offers to take in your past sessions.
In a project, it ends with the stale lines of the instruction files. It is safe to run again.
"""

import shutil
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.cli.commands.install import details, left_to_the_user
from tyl.cli.options import day_or_age
from tyl.cli.user_only import connectable
from tyl.clients.connecting import found_clients, install
from tyl.clients.markers import shell_author
from tyl.drift.instruction_files import instruction_files
from tyl.drift.kept_findings import checkout_state, keep
from tyl.drift.stale_lines import check_files
from tyl.health.reindex import prepare_model, reindex
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import counted
from tyl.host.models.model_choice import WHAT_IS_SENT, Provider, chosen_provider
from tyl.host.projects import find_project
from tyl.host.settings import machine_settings
from tyl.importers.offers import offers
from tyl.output.drift_reports import file_problems, listed
from tyl.output.terminal import Report, agrees, harmless, is_interactive, styled, tell
from tyl.search.model_setup import FALLBACK_MODEL, set_up_model
from tyl.search.search_model import DEFAULT_MODEL, current_model, model_folder, wanted_model
from tyl.sync.plain_git import prepare_plain_git
from tyl.vault.routing import follow_move
from tyl.vault.setup import SetupOutcome, set_up_vault
from tyl.vault.vault import (
    DEFAULT_VAULT,
    OFF,
    SETTINGS_FILE,
    USER,
    Caller,
    Vault,
    absolute,
    configured_root,
    default_root,
    route,
)
lazy from tyl.cli.commands.import_ import DEFAULT_SINCE, offer_learning
lazy from tyl.cli.commands.sync import told
lazy from tyl.host.models.openai_api import host_of
lazy from tyl.importers.past_sessions import capture_transcripts, count_unseen
lazy from tyl.importers.source_projects import Projects
lazy from tyl.sync.exchange import is_undecided
lazy from tyl.sync.joining import join

EXAMPLE = (
    "tyl init\ntyl init ~/Documents/Obsidian\ntyl init --from git@github.com:me/memory.git\n"
    "tyl init --llm-url http://localhost:11434/v1 --llm-model qwen3"
)

MOST_FINDINGS = 5

_SAID = {
    SetupOutcome.CREATED: "Made a vault at {root}.",
    SetupOutcome.ADOPTED: "Adopted {root}. tyl's notes go under tyl/; yours stay private "
    "until their folder is listed under `include` in tyl.toml.",
    SetupOutcome.EXISTING: "The vault at {root} is set up.",
}


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", nargs="?", help=f"where the vault is (default {DEFAULT_VAULT})")
    parser.add_argument("--from", dest="url", metavar="URL", help="join the vault at this git remote")
    parser.add_argument("--machine", metavar="NAME", help="what commits call this machine")
    parser.add_argument(
        "--model",
        metavar="ID",
        help="for search: a model2vec model or a sentence transformer (hub id or folder), or none",
    )
    parser.add_argument(
        "--llm", choices=[str(provider) for provider in Provider], help="what reads sessions to learn from them"
    )
    parser.add_argument("--llm-url", metavar="URL", help="a server with OpenAI's chat API; implies --llm openai")
    parser.add_argument("--llm-model", metavar="ID", help="that server's model, if it has several")
    parser.add_argument("--no-agents", action="store_true", help="leave the clients' settings alone")


def run(args: Namespace) -> Report:
    llm, can_ask = _llm_settings(args), is_interactive() and not args.json and shell_author() == USER
    named = args.path or args.vault
    root = absolute(named) if named else default_root()
    if args.url:
        (vault, lines), outcome = _join(root, args.url, args.machine), "joined"
    else:
        vault, outcome = set_up_vault(root, args.machine)
        lines = [_SAID[outcome].format(root=root)]
    prepare_plain_git(vault)
    follow_move(vault)
    lines += _become_default(vault)
    _choose_model(args.model, can_ask=can_ask)
    indexed = reindex(Caller(vault, None, USER))
    lines.append(str(indexed))
    connected = [] if args.no_agents else _connect(lines)
    for key, value in llm.items():
        machine_settings().set(key, value)
    lines += [WHAT_IS_SENT[chosen_provider()] + ("" if llm else " `tyl init --llm` changes that.")]
    if can_ask:
        lines = _start_full(Caller(vault, find_project(Path.cwd()), USER), lines)
    lines += [*offers(transcripts=not can_ask), *_next_steps(), *_stale_lines(vault)]
    data = {"vault": root, "action": outcome, "machine": vault.machine, **indexed._asdict(), "agents": connected}
    return Report(data, "\n".join(lines))


def _join(root: Path, url: str, machine: str | None) -> tuple[Vault, list[str]]:
    vault, clashes = join(root, url, machine)
    lines = [f"Joined the remote's vault at {root}.", *map(told, clashes)]
    if vault.folder:
        lines.append(f"On every machine, tyl's notes go under {vault.folder}; the others stay private.")
    if is_undecided(vault):
        lines.append("`tyl sync` uploads the notes that were already here.")
    return vault, lines


def _become_default(vault: Vault) -> list[str]:
    """The first vault on a machine is its default."""
    default = configured_root()
    if default == vault.root:
        return []
    if (default / SETTINGS_FILE).is_file():
        return [f"Your default vault is still {default}; `tyl project use {vault.root}` sends a project here."]
    machine_settings().set("vault", str(vault.root))
    return []


def _choose_model(name: str | None, *, can_ask: bool) -> None:
    if name:
        name = str(model_folder(name) or name)
        try:
            set_up_model(name)
        except TylError as error:
            tell(f"{error} Search stays as it was.")
            return
        machine_settings().set("model", name)
    failure = prepare_model()
    if can_ask and wanted_model() == DEFAULT_MODEL and not current_model():
        if agrees(f"The search model {DEFAULT_MODEL} could not be downloaded. Try {FALLBACK_MODEL} (90 MB) instead?"):
            _choose_model(FALLBACK_MODEL, can_ask=False)
    elif failure:
        tell(failure)


def _llm_settings(args: Namespace) -> dict[str, str]:
    """Checked before anything is changed."""
    llm = args.llm or (Provider.OPENAI.value if args.llm_url else None)
    if (args.llm_url or args.llm_model) and (llm or chosen_provider()) != Provider.OPENAI:
        raise UsageError("--llm-url and --llm-model are for the provider `openai`; see `tyl init --help`.")
    if llm == Provider.OPENAI:
        host_of(args.llm_url or machine_settings().get("llm_url", ""))
    chosen = {"llm": llm, "llm_url": args.llm_url, "llm_model": args.llm_model}
    return {key: value for key, value in chosen.items() if value}


def _start_full(caller: Caller, lines: list[str]) -> list[str]:
    """Shows `lines` before it asks. Returns what is left to say."""
    if not (unseen := count_unseen(caller.vault, since := day_or_age(DEFAULT_SINCE))):
        return lines
    print(harmless("\n".join([*lines, ""])))
    found = f"Found {counted(unseen, 'session')} of the last 30 days."
    if not agrees(f"{found} Take them in, so that they can be searched? That calls no model."):
        return []
    done = capture_transcripts(Projects(caller), None, since, dry_run=False)
    left = f" `tyl import transcripts` says why it left {len(done.skipped):,}." if done.skipped else ""
    return [offer_learning(caller, done, since, [f"Imported {counted(len(done.sessions), 'session')}.{left}"]).text]


def _connect(lines: list[str]) -> list[str]:
    connected = []
    for client in connectable(found := found_clients()):
        try:
            outcome = install(client)
        except TylError as error:
            lines.append(f"Left {client} alone: {error}")
        else:
            connected.append(client)
            lines.append(f"Connected {outcome.title}." if outcome.changes else f"{outcome.title} is connected.")
            lines += details(outcome)
    lines += left_to_the_user(found)
    if not found:
        lines.append("Found no coding agent that tyl knows; `tyl install` connects one later.")
    return connected


def _stale_lines(vault: Vault) -> list[str]:
    """Of the project that `init` is run in. The first session there is warned of them too."""
    project = find_project(Path.cwd())
    if not project or not project.in_git or project.root == vault.root or route(project) == OFF:
        return []
    if not (paths := instruction_files(project.root)):
        return []
    try:
        state, found = checkout_state(project.root), check_files(project.root, paths)
    except TylError as error:
        return ["", f"The instruction files were not checked: {error}"]
    if not route(project):
        keep(vault, project.root, state, found)
    if not found:
        return ["", f"Checked {counted(len(paths), 'instruction file')}: no drift."]
    stale, files = {(one.file, one.line) for one in found}, {one.file for one in found}
    summary = f"{counted(len(stale), 'stale line')} in {counted(len(files), 'instruction file')}. `tyl drift` lists all"
    fix = ", and `--fix` makes the sure replacements." if any(one.replacement for one in found) else "."
    return ["", listed(file_problems(project.root, found[:MOST_FINDINGS])), "", summary + fix]


def _next_steps() -> list[str]:
    steps = ['tyl remember "Always run the tests before a commit"', "tyl recall tests"]
    if not shutil.which("tyl"):
        steps.insert(0, f'export PATH="$PATH:{Path(sys.argv[0]).absolute().parent}"   # in your shell\'s profile too')
    return ["", styled("Try next:", "bold"), *(f"  {step}" for step in steps)]
