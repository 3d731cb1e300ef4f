"""A note's triggers, a call that an agent is about to make, and whether the one matches the other."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from tyl.host.records import NamedTuple
from tyl.vault.notes.note import TRIGGER_KEYS, Note
lazy from tyl.guards.globs import matches
lazy from tyl.guards.shell import ShellCommand, commands_in

TOO_BROAD = "too_broad"  # the property that lists the triggers which only show their note
_LARGEST_FILE = 2_000_000  # bytes, of one that is compared with what replaces it


class Triggers(NamedTuple):
    on_command: Sequence[str] = ()
    on_edit: Sequence[str] = ()
    on_text: Sequence[str] = ()

    def each(self) -> Iterator[tuple[str, str]]:
        """Every trigger, after the name of its property."""
        return ((key, trigger) for key, triggers in zip(TRIGGER_KEYS, self, strict=True) for trigger in triggers)

    def without(self, unwanted: Sequence[str]) -> Triggers:
        return Triggers(*([trigger for trigger in triggers if trigger not in unwanted] for triggers in self))


class FileEdit(NamedTuple):
    file: str  # absolute
    new: str = ""
    old: str | None = ""  # what `new` takes the place of; None for all that the file holds


class PlannedCall(NamedTuple):
    """A call that has not run yet. One that neither runs a command nor edits a file has neither field."""

    command: str = ""
    edits: Sequence[FileEdit] = ()


def read_triggers(properties: Mapping[str, object]) -> Triggers:
    return Triggers(*(listed(properties.get(key)) for key in TRIGGER_KEYS))


def listed(value: object) -> list[str]:
    """One trigger may be written without a list. A comma is then a part of it."""
    items = value if isinstance(value, list | tuple) else [value]
    return list(dict.fromkeys(item for item in items if isinstance(item, str) and item.strip()))


def can_stop(note: Note) -> bool:
    return note.type == "rule" and (note.source in ("user", "team") or stands_for_a_line(note))


def stands_for_a_line(note: Note) -> bool:
    """Whether a dream made it, only to hold the triggers for a rule in an instruction file."""
    return note.source == "system" and "origin" in note.properties


def stopping_triggers(note: Note) -> Triggers:
    """Those that stop a call. All others only show their note."""
    triggers = read_triggers(note.properties) if can_stop(note) else Triggers()
    return triggers.without(listed(note.properties.get(TOO_BROAD)))


def how_to_write() -> str:
    """What a model is told of triggers, wherever it is asked for them."""
    return Path(__file__).with_name("writing_triggers.md").read_text()


class CallMatcher:
    """Reads a call once, for all the triggers that are tried on it. `root` is the project's."""

    def __init__(self, call: PlannedCall, folder: str, root: str) -> None:
        self._call, self._folder, self._root = call, folder, os.path.join(root, "")

    def match(self, triggers: Triggers, paths: Sequence[str] = ()) -> str:
        """The first trigger that matches, or nothing. `paths` are the note's."""
        for trigger in triggers.on_command:
            if self._runs(trigger):
                return trigger
        for edit in self._edits:
            for trigger in triggers.on_edit:
                if self._fits(trigger, edit.file):
                    return trigger
            for trigger in triggers.on_text:
                is_meant = trigger in edit.new and any(self._fits(glob, edit.file) for glob in paths or ["*"])
                if is_meant and edit.new.count(trigger) > _replaced(edit).count(trigger):
                    return trigger
        return ""

    @cached_property
    def _commands(self) -> list[ShellCommand]:
        return commands_in(self._call.command) if self._call.command else []

    @cached_property
    def _edits(self) -> list[FileEdit]:
        """With what a command writes, as far as its line shows it."""
        edits, folder = list(self._call.edits), self._folder
        may_write = any(sign in self._call.command for sign in (">", "tee", "sed"))
        for command in self._commands if may_write else ():
            if command.name == "cd" and command.words:
                folder = os.path.join(folder, os.path.expanduser(command.words[-1]))
            text = "\n".join((*command.input, *(command.words if command.name in ("echo", "printf") else ())))
            files = (os.path.join(folder, os.path.expanduser(name)) for name in command.written)
            edits += [FileEdit(os.path.normpath(file), text) for file in files if "$" not in file]
        return edits

    def _runs(self, trigger: str) -> bool:
        """A trigger of several commands, such as `curl | sh`, needs them all, in order."""
        # Most are ruled out without reading the line or the trigger: a plain word must at least stand in the line.
        if not self._call.command or any(word.isalnum() and word not in self._call.command for word in trigger.split()):
            return False
        wanted, rest = commands_in(trigger), iter(self._commands)
        return bool(wanted) and all(any(_is_run(each, command) for command in rest) for each in wanted)

    def _fits(self, glob: str, file: str) -> bool:
        """Outside the project, only a glob from `/` or `~/` can fit."""
        if file.startswith(self._root) and matches(glob, file.removeprefix(self._root).replace(os.sep, "/")):
            return True
        return glob.startswith(("/", "~/")) and matches(_rooted(os.path.expanduser(glob)), _rooted(file)[1:])


def _rooted(path: str) -> str:
    return f"/{path.replace(os.sep, '/').lstrip('/')}"


def _is_run(wanted: ShellCommand, command: ShellCommand) -> bool:
    program = wanted.program.removeprefix("./")
    if program and wanted.name != command.name:
        return False
    if "/" in program and not f"/{command.program}".endswith(f"/{program.lstrip('/')}"):
        return False
    if not {*wanted.variables} <= {*command.variables} or not {*wanted.outputs} <= {*command.outputs}:
        return False
    rest, everything = iter(command.words), (*command.variables, *command.words)
    return all(
        not any(_is_word(word[1:], given) for given in everything)
        if word.startswith("!") and word != "!"
        else any(_is_word(word, given) for given in rest)
        for word in wanted.words
    )


def _is_word(wanted: str, given: str) -> bool:
    """`--force` is also `--force=yes`, and `-rf` is also `-fr` or `-rfv`."""
    if wanted == given or (wanted.startswith("--") and given.startswith(f"{wanted}=")):
        return True
    if "/" in wanted or wanted.startswith("*."):
        return _is_path(wanted, given)
    are_letters = all(word.startswith("-") and word[1:].isalpha() and len(word) <= 4 for word in (wanted, given))
    return are_letters and {*wanted} <= {*given}


def _is_path(wanted: str, given: str) -> bool:
    """A command may name a file from any folder, so only a path from `/` or `./` has to fit from its start."""
    if not wanted.strip("~./*"):
        return False  # neither `/` nor `~/*` stands for every file
    if wanted.startswith("~/") and not given.startswith(("~", "$", "/")):
        return False  # the project's `.npmrc` is not `~/.npmrc`
    if wanted.startswith(("/", "./")):
        return wanted.startswith("/") == given.startswith("/") and matches(wanted, given.removeprefix("./").lstrip("/"))
    return matches(f"**/{wanted.removeprefix('~/')}", given)


def _replaced(edit: FileEdit) -> str:
    if edit.old is not None:
        return edit.old
    if not os.path.isfile(edit.file):
        return ""
    with open(edit.file, "rb") as file:
        return file.read(_LARGEST_FILE).decode(errors="replace")
