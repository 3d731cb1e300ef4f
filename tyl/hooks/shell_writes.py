"""Watch the vault around an agent's shell command that reaches into it. The usual "it does not" is cheap."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path

from tyl.host import local_state
from tyl.host.projects import find_project
from tyl.sessions.payloads import Hook, paths_named
from tyl.vault.events import EventKind
from tyl.vault.held_commands import command_ended, command_starts, hold_for_running, may_hold
from tyl.vault.vault import DEFAULT_VAULT, SETTINGS_FILE, Author, Caller, Vault, known_roots
from tyl.vault.visits import hold_back_writes
lazy from tyl.remember.agent_edits import record_agent_edits
lazy from tyl.vault.agent_commands import Watch, drop_watches, read_watch, start_watch, watch_file, written
lazy from tyl.vault.commits import writing
lazy from tyl.vault.working_tree import obstacle
lazy from tyl.worker.start import start_if_asked

LATE_SECONDS = 5  # how long after a command its hook may start, on a busy machine
SCRIPT_BYTES = 50_000
_ASKS_FOR_THE_PATH = ("TYL_VAULT", "$(tyl ")


def follow_shell(author: Author, hook: Hook) -> str:
    """For a command or a prompt in any project, also one that is off. Returns what to tell the agent."""
    event, ended, told = hook.event, time.time(), []
    is_prompt = event.kind is EventKind.PROMPT
    texts = [] if is_prompt else [event.text, *_scripts(hook)]
    for vault in (Vault(root) for root in known_roots() if os.path.isfile(root / SETTINGS_FILE)):
        if is_prompt:
            if _has_watches(vault):  # the user has refused or interrupted that command
                drop_watches(vault, author.session)
        elif hook.call:
            if _reaches(vault.root, hook, texts):
                start_watch(vault, author.session, event.text)
        elif _is_watched(vault, author, hook) or _reaches(vault.root, hook, texts):
            caller = Caller(vault, find_project(Path(hook.started_in or hook.folder)), author)
            told.append(_attribute(hold_back_writes(caller), hook, ended, texts))
        if may_hold(vault):
            _follow_held(vault, author, hook, ended)
    return "\n".join(filter(None, told))


def _follow_held(vault: Vault, author: Author, hook: Hook, ended: float) -> None:
    """Also a command that shows no sign of reaching the vault."""
    folder, command = Path(hook.started_in or hook.folder), hook.event.text
    if hook.event.kind is EventKind.PROMPT:
        hold_for_running(vault, ended=author.session)
    elif hook.call:
        command_starts(vault, author.session, folder, command)
    else:
        began = ended - LATE_SECONDS - (hook.seconds or 0)
        command_ended(vault, author.session, folder, command, began, is_timed=hook.seconds is not None)


def _has_watches(vault: Vault) -> bool:
    with suppress(FileNotFoundError):
        return bool(os.listdir(vault.state / local_state.COMMANDS))
    return False


def _is_watched(vault: Vault, author: Author, hook: Hook) -> bool:
    return _has_watches(vault) and watch_file(vault, author.session, hook.event.text).exists()


def _attribute(caller: Caller, hook: Hook, ended: float, texts: list[str]) -> str:
    vault, command = caller.vault, hook.event.text
    file = watch_file(vault, caller.author.session, command)
    # The hook before a command also comes before the wait for the user's permission, in which they may edit a note.
    began = ended - LATE_SECONDS - (hook.seconds or 0)
    if (watch := read_watch(file)) and hook.seconds is not None:
        watch = watch._replace(since=max(watch.since, began))

    def its_own() -> dict[str, str | None]:
        """Hooks that an earlier tyl installed do not run before a command, so there it must name the note."""
        found = written(vault, watch or Watch(began))
        return {path: old for path, old in found.items() if watch or any(Path(path).name in text for text in texts)}

    told = ""
    if (paths := its_own()) and not ("git" in command.split() and obstacle(vault)):  # a merge's files are not its own
        with writing(vault):  # the user may type in another note during the wait for it
            told = record_agent_edits(caller, {path: old for path, old in its_own().items() if path in paths})
        start_if_asked(vault)
    file.unlink(missing_ok=True)
    return told


def _scripts(hook: Hook) -> list[str]:
    """The start of each file that the command names, and so may run."""
    at_home = re.sub(r"(?:~|\$HOME|\$\{HOME\})(?=/)", lambda _: Path.home().as_posix(), hook.event.text[:4000])
    files = hook.event.files if at_home == hook.event.text else paths_named(at_home, hook.folder, os.path.isfile)
    texts = list(files)
    for name in files:
        with suppress(OSError), open(name, "rb") as file:
            texts.append(file.read(SCRIPT_BYTES).decode(errors="replace"))
    return texts


def _reaches(root: Path, hook: Hook, texts: list[str]) -> bool:
    """The usual place may be a link to a vault that lives elsewhere."""
    usual = Path(os.path.expanduser(DEFAULT_VAULT))
    is_link = usual != root and usual.resolve() == root
    return _names(root, hook, texts) or (is_link and _names(usual, hook, texts))


def _names(root: Path, hook: Hook, texts: list[str]) -> bool:
    """Whether the command runs in the vault or spells its path: in full, from home, or from its own folder."""
    folder = Path(os.path.realpath(hook.folder))
    if folder.is_relative_to(root) or any(way in texts[0] for way in _ASKS_FOR_THE_PATH):
        return True
    if not (texts := [text for text in texts if root.name.partition(" ")[0] in text]):
        return False
    spellings = [re.escape(root.as_posix())]
    with suppress(ValueError):  # it is on another drive
        from_home, from_here = (
            re.escape(Path(os.path.relpath(root, start)).as_posix()) for start in (Path.home().resolve(), folder)
        )
        spellings += [
            rf"(?i:~|home(?:dir)?|userprofile)\W{{1,8}}{from_home}",
            rf"(?<![\w./-])(?:\./)?{from_here}(?=/)",
            rf"(?:cd|-C) \W?{from_here}",
        ]
    path = re.compile(rf"(?:{'|'.join(spellings)})(?![\w.-])")
    return any(path.search(text.replace("\\ ", " ").replace("\\", "/")) for text in texts)
