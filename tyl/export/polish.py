"""Have a model fill out notes for people. Nobody reviews the result, so it may only add words, and is then judged."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
lazy from typing import Any

from tyl.dream.asking import MOST_FAILURES, Asker, keeps_order
from tyl.host import local_state
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.messages import one_line, progress
from tyl.host.models.ask import ask
from tyl.host.models.provider import LimitError, ModelError
from tyl.host.models.usage import Trigger
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.importers.ledger import hashed
from tyl.sessions.crystallizing.model_request import block
from tyl.vault.index.queries import Scope
from tyl.vault.notes.body import WIKILINK
from tyl.vault.notes.note import Note
from tyl.vault.notes.words import literals, urls, words
from tyl.vault.vault import Vault

MOST_CHARACTERS = 12_000

_LINK_TARGET = r"(?m:^#{1,6} [^\n]+| \^[\w-]+$)"  # a heading or a block's id
_MARKUP = re.compile(rf"(?s)```.*?```|`[^`\n]+`|{WIKILINK}|\]\([^)\n]+\)|{_LINK_TARGET}")


class Unpolished(NamedTuple):
    path: str
    reason: str


class _KeptAsItIsError(Exception):
    """Why a note keeps its text."""


class _Editor:
    """Answers are kept, so that a later export pays only for what has changed."""

    def __init__(self, vault: Vault) -> None:
        self.asker, self.folder = Asker(vault, None, Trigger.COMMAND), vault.state / local_state.INDEX / "polished"
        self.for_models = Scope(people=not vault.people_locked)
        self.used: set[Path] = set()
        self.failures, self.stopped = 0, ""

    def polished(self, note: Note) -> str:
        if len(note.body) > MOST_CHARACTERS:
            raise _KeptAsItIsError(f"it is over {MOST_CHARACTERS:,} characters")
        answer = self._ask("polish", note, block("TITLE", note.title) + block("NOTE", note.body))
        new = redact(answer["text"].encode(errors="replace").decode()).text
        if reason := difference(note.body, new):
            raise _KeptAsItIsError(reason)
        if new.strip() != note.body.strip():
            verdict = self._ask("compare", note, block("ORIGINAL", note.body) + block("EDITED", new))
            if not verdict["same"]:
                raise _KeptAsItIsError(f"the model changed its meaning: {one_line(verdict['difference'], 200)}")
        return new

    def drop_unused_answers(self) -> None:
        for file in set(self.folder.glob("*")) - self.used:
            with suppress(OSError):
                file.unlink()

    def _ask(self, task: str, note: Note, prompt: str) -> Any:
        self.used.add(kept := self.folder / hashed(task, prompt))
        with suppress(FileNotFoundError, ValueError):
            return json.loads(kept.read_bytes())
        model = self.asker.model_for(note) if self.for_models.admits(note, False) else None
        if not model or self.stopped:
            raise _KeptAsItIsError(self.stopped if model else "no model may see it")
        instructions = Path(__file__).with_name(f"{task}.md").read_text()
        schema = json.loads(Path(__file__).with_name(f"{task}.json").read_bytes())
        try:
            answer = ask(model, instructions, prompt, schema, Trigger.COMMAND).value
        except ModelError as error:
            self.failures += 1
            self.stopped = str(error) if isinstance(error, LimitError) or self.failures >= MOST_FAILURES else ""
            raise _KeptAsItIsError(str(error)) from error
        write_atomic(kept, json.dumps(answer), durable=False, mode=0o600)
        return answer


def polish(vault: Vault, notes: Sequence[Note]) -> tuple[dict[str, str], list[Unpolished]]:
    """The new bodies by path, and the notes that keep theirs."""
    editor, bodies, unpolished = _Editor(vault), {}, []
    if not editor.asker.has_model:
        raise TylError("--polish needs a model; choose one with TYL_LLM or `tyl init --llm`, or leave --polish out.")
    for note in progress([note for note in notes if note.body.strip()], "Polishing"):
        try:
            bodies[note.path] = editor.polished(note)
        except _KeptAsItIsError as reason:
            unpolished.append(Unpolished(note.path, str(reason)))
    editor.drop_unused_answers()
    return bodies, unpolished


def difference(old: str, new: str) -> str:
    """What code can see to be wrong with the new version; empty if nothing."""
    if lost := (_exact_parts(old) - _exact_parts(new)) or Counter(words(old)) - Counter(words(new)):
        return f"the model dropped {min(lost)}"
    if not keeps_order(old, new):
        return "the model changed the order of its words"
    added = {part for part in _exact_parts(new) - _exact_parts(old) if part.strip("`") not in old}
    if added := added | (set(literals(new)) - set(literals(old))):
        return f"the model added {min(added)}"
    return ""


def _exact_parts(text: str) -> set[str]:
    return {*urls(text), *(" ".join(found[0].split()) for found in _MARKUP.finditer(text))}
