"""Find the clients on this machine, connect and disconnect them, and say whether each connection works."""

import json
import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from tyl.clients import claude_code
from tyl.clients.client import Client
from tyl.clients.entries import HOOKS, MARK, Default, Entry, Items, OwnFile, hook_program, plugin_program
from tyl.clients.known import CLIENTS, fired_file
from tyl.clients.settings_files import SettingsFile, read_text, unusable
from tyl.host.errors import TylError
from tyl.host.files import config_folder, write_atomic
from tyl.host.models.model_choice import program_record, record_program
from tyl.host.records import NamedTuple
from tyl.sessions.payloads import Payload

_BY_NAME = {client.NAME: client for client in sorted(CLIENTS, key=lambda client: client.NAME)}
NAMES = tuple(_BY_NAME)


class ClientChange(NamedTuple):
    path: str
    what: tuple[str, ...]


class InstallOutcome(NamedTuple):
    """What `install` or `uninstall` did to one client, or would do."""

    client: str
    title: str
    changes: list[ClientChange]
    advice: list[str]  # sentences for the user


class Health(NamedTuple):
    client: str
    title: str
    found: bool
    installed: bool
    command: str  # the tyl that its hooks run
    command_exists: bool
    last_fired: str  # local time; empty if its hooks have never run
    problem: str  # the cause and the next step; empty when all is well, or the client is not on this machine
    plugin: bool = False  # whether tyl's plugin is enabled in it


class SettingsEdit(NamedTuple):
    file: Path
    what: tuple[str, ...]
    text: str | None  # None deletes the file


class InstallPlan(NamedTuple):
    edits: list[SettingsEdit]
    kept: list[OwnFile]  # where the user has a file of that name
    created: frozenset[str]  # all that `install` has made, for this client


def found_clients() -> list[str]:
    return [name for name, client in _BY_NAME.items() if _is_found(client)]


def install(name: str, *, dry_run: bool = False) -> InstallOutcome:
    """Raises TylError, having changed nothing, if one of the client's files cannot be read or written."""
    client, program = _BY_NAME[name], own_program()
    if "archive-v0" in program.resolve().parts or not program.exists():  # the first is uvx's cache
        raise TylError("This tyl is not installed for good, so hooks would lose it; use `uv tool install` or pipx.")
    if _has_plugin(client) and not _hook_program(client):
        if not dry_run:
            record_program(name)
        return InstallOutcome(name, client.TITLE, [], ["tyl's plugin connects it, so nothing was added."])
    planned = plan_install(name, client.entries(program))
    check_writable(planned)
    if not dry_run:
        execute_install(name, planned)
        record_program(name)
    kept = [f"{own.file} is your own, so tyl's {own.what} was left out." for own in planned.kept]
    return _outcome(client, planned, [*kept, client.NEXT_STEP] if planned.edits else kept)


def uninstall(name: str, *, dry_run: bool = False) -> InstallOutcome:
    client = _BY_NAME[name]
    planned = plan_uninstall(name, client.entries(own_program()))
    check_writable(planned)
    if not dry_run:
        execute_uninstall(name, planned)
    advice = ["tyl's plugin still connects it; `claude plugin uninstall tyl` removes that."]
    return _outcome(client, planned, advice if _has_plugin(client) else [])


def client_health() -> list[Health]:
    return [_health(client) for client in _BY_NAME.values()]


def own_program() -> Path:
    """The path by which tyl was started. Its links are not followed: an upgrade keeps the link and moves its target."""
    started = Path(os.path.abspath(sys.argv[0]))
    program = started if started.stem == "tyl" else Path(sysconfig.get_path("scripts"), "tyl")
    return program.with_suffix(".exe") if sys.platform == "win32" else program


def _is_found(client: Client) -> bool:
    return client.folder().is_dir() or any(map(shutil.which, client.PROGRAMS))


def _has_plugin(client: Client) -> bool:
    """For all of the user's projects. The plugin does nothing while the client's settings hold tyl's hooks."""
    if client.NAME != claude_code.NAME:
        return False
    with suppress(OSError, ValueError):
        enabled = Payload(json.loads((client.folder() / "settings.json").read_bytes())).get("enabledPlugins")
        return isinstance(enabled, dict) and any(on and name.startswith("tyl@") for name, on in enabled.items())
    return False


def _outcome(client: Client, planned: InstallPlan, advice: list[str]) -> InstallOutcome:
    return InstallOutcome(
        client.NAME, client.TITLE, [ClientChange(str(edit.file), edit.what) for edit in planned.edits], advice
    )


def _health(client: Client) -> Health:
    fired = fired_file(client.NAME)
    last = datetime.fromtimestamp(fired.stat().st_mtime).isoformat(" ", "minutes") if fired.exists() else ""
    health = Health(client.NAME, client.TITLE, _is_found(client), False, "", False, last, "", _has_plugin(client))
    health = health._replace(problem="" if last else f"{client.TITLE} has never run tyl's hooks. {client.NEXT_STEP}")
    repair = f"run `tyl install {client.NAME}`"
    try:
        if not (command := _hook_program(client)):
            if health.plugin:
                return health._replace(installed=True)
            return health._replace(problem=f"{client.TITLE} is not connected; {repair}." if health.found else "")
        health = health._replace(installed=True, command=command, command_exists=bool(shutil.which(command)))
        missing = plan_install(client.NAME, client.entries(Path(command))).edits
    except TylError as error:
        return health._replace(problem=str(error))
    if not health.command_exists:
        return health._replace(problem=f"{client.TITLE}'s hooks run {command}, which is gone; {repair}.")
    if missing:
        what = ", ".join(what for edit in missing for what in edit.what)
        return health._replace(problem=f"{client.TITLE}'s settings are out of date ({what}); {repair}.")
    return health


def _hook_program(client: Client) -> str:
    entries = client.entries(own_program())
    if plugins := [entry for entry in entries if isinstance(entry, OwnFile) and entry.what == HOOKS]:
        return plugin_program(read_text(plugins[0].file) or "")
    hooks = [entry for entry in entries if isinstance(entry, Items) and entry.what == HOOKS]
    file = SettingsFile(hooks[0].file, set())
    return next((hook_program(handler) or "" for entry in hooks for handler in file.ours(entry)), "")


def plan_install(client: str, entries: Sequence[Entry]) -> InstallPlan:
    created = _read_created(client)
    edits = _settings_edits(entries, created, adding=True)
    kept = []
    for own in (entry for entry in entries if isinstance(entry, OwnFile)):
        text = read_text(own.file)
        if text is not None and MARK not in text:
            kept.append(own)
        elif text != own.text:
            edits.append(SettingsEdit(own.file, (own.what,), own.text))
    for edit in edits:
        target = edit.file.resolve()
        created.update(str(path) for path in (target, *target.parents) if not path.exists())
    return InstallPlan(edits, kept, frozenset(created))


def plan_uninstall(client: str, entries: Sequence[Entry]) -> InstallPlan:
    created = _read_created(client)
    # Backwards, so that a key that the file merely requires is looked at last.
    edits = _settings_edits(entries[::-1], created, adding=False)[::-1]
    for own in (entry for entry in entries if isinstance(entry, OwnFile)):
        if MARK in (read_text(own.file) or ""):
            edits.append(SettingsEdit(own.file, (own.what,), None))
    return InstallPlan(edits, [], frozenset(created))


def check_writable(plan: InstallPlan) -> None:
    """Before the first write, so that a client is never half connected."""
    for edit in plan.edits:
        target = edit.file.resolve()
        folder = next(parent for parent in target.parents if parent.exists())
        if not os.access(folder, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise unusable(edit.file, "is read-only")


def execute_install(client: str, plan: InstallPlan) -> None:
    if plan.edits:
        write_atomic(_receipt(client), json.dumps(sorted(plan.created), indent=2))
        _write(plan.edits)


def execute_uninstall(client: str, plan: InstallPlan) -> None:
    _write(plan.edits)
    for folder in sorted(plan.created, reverse=True):
        with suppress(OSError):  # not a folder, or one that holds something else by now
            os.rmdir(folder)
    for record in (_receipt(client), program_record(client)):
        record.unlink(missing_ok=True)


def _settings_edits(entries: Sequence[Entry], created: set[str], *, adding: bool) -> list[SettingsEdit]:
    edits = []
    for path in dict.fromkeys(entry.file for entry in entries if not isinstance(entry, OwnFile)):
        file = SettingsFile(path, created)
        apply = file.add if adding else file.remove
        changed, text = [], file.text()
        for entry in entries:
            if entry.file == path and not isinstance(entry, OwnFile):
                apply(entry)
                before, text = text, file.text()
                if text != before:
                    changed.append(HOOKS if isinstance(entry, Default) else entry.what)
        if changed:
            what = tuple(dict.fromkeys(changed if adding else reversed(changed)))
            gone = file.is_empty and str(path.resolve()) in created
            edits.append(SettingsEdit(path, what, None if gone else text))
    return edits


def _write(edits: list[SettingsEdit]) -> None:
    for edit in edits:
        target = edit.file.resolve()  # a symlink into the user's dotfiles stays one
        if edit.text is None:
            target.unlink()
        else:
            write_atomic(target, edit.text, mode=0o600)


def _receipt(client: str) -> Path:
    """Names only: a copy of the old settings would copy the keys in them."""
    return config_folder() / "installed" / f"{client}.json"


def _read_created(client: str) -> set[str]:
    try:
        return set(map(str, json.loads(_receipt(client).read_bytes())))
    except FileNotFoundError, ValueError, TypeError:
        return set()
