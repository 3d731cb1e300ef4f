"""A dream's calls to a model: which one may see a project's notes, what it cost, and when to stop."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.host.llm.ask import Answer, ask
from tyl.host.llm.call import LimitError, ModelError
from tyl.host.llm.model import Model, Provider, Size, choose_model, chosen_provider
from tyl.host.llm.usage import Trigger
from tyl.host.project import Project
from tyl.host.secrets.redact import redact
from tyl.learning.crystallize.digest import block
from tyl.learning.crystallize.vendor import has_same_vendor
from tyl.storage.events.sessions import list_sessions
from tyl.storage.notes.comments import without_comments
from tyl.storage.notes.names import title_of
from tyl.storage.notes.note import Note, Source
from tyl.storage.proposals.pending import answers_folder
from tyl.storage.proposals.proposal import digest
from tyl.storage.store.caller import Author
from tyl.storage.store.vault import OFF, Vault, route

NOTE_CHARACTERS = 2500
MOST_FAILURES = 2
_PROMPTS = Path(__file__).with_name("prompts")


class Asker:
    """Answers are kept until the dream is saved, so one that was killed, or a dry run, is not paid for twice."""

    def __init__(self, vault: Vault, size: Size | None, trigger: Trigger | None) -> None:
        """Without a `trigger`, no model is asked."""
        self.vault, self.size, self.trigger = vault, size, trigger
        self.provider = chosen_provider() if trigger else Provider.NONE
        self.problems: list[str] = []
        self.has_stopped = False
        self._off: dict[str, bool] = {}

    def model_for(self, *notes: Note) -> Model | None:
        """Unless the user chose a provider, notes go only to a client that has worked on their project here."""
        if self.provider is Provider.NONE or self.has_stopped or any(self._is_off(note.project) for note in notes):
            return None
        if self.provider is not Provider.AUTO:
            return Model(self.provider)
        for model, projects in self._clients.items():
            has_run = all(note.text("client") == model.provider for note in notes if note.type == "session")
            if has_run and all(note.project.lower() in projects for note in notes):
                return model
        return None

    @property
    def has_model(self) -> bool:
        return bool(self._clients) if self.provider is Provider.AUTO else self.provider is not Provider.NONE

    def ask(self, task: str, prompt: str, notes: Sequence[Note], size: Size = Size.HAIKU) -> Answer | None:
        """None when there is no answer, and the work stays for a later dream."""
        if not (model := self.model_for(*notes)) or not self.trigger:
            return None
        model = model._replace(size=self.size or size)
        kept = answers_folder(self.vault) / digest([task, prompt, *model], 16)
        with suppress(FileNotFoundError, ValueError):
            return Answer(*json.loads(kept.read_bytes()))
        instructions = (_PROMPTS / f"{task}.md").read_text(encoding="utf-8")
        try:
            answer = ask(
                model, instructions, prompt, json.loads((_PROMPTS / f"{task}.json").read_bytes()), self.trigger
            )
        except ModelError as error:
            self.problems.append(str(error))
            self.has_stopped = isinstance(error, LimitError) or len(self.problems) >= MOST_FAILURES
            return None
        write_atomic(kept, json.dumps(answer), durable=False, mode=0o600)
        return answer

    def _is_off(self, project: str) -> bool:
        if project and project not in self._off:
            self._off[project] = route(Project(project, self.vault.checkouts().get(project, Path(project)))) == OFF
        return self._off.get(project, False)

    @cached_property
    def _clients(self) -> dict[Model, set[str]]:
        latest = {(each.client, each.project): each for each in reversed(list_sessions(self.vault))}
        found: dict[Model, set[str]] = {}
        for (client, project), session in sorted(latest.items()):
            if (model := choose_model(client)) and has_same_vendor(self.vault, session):
                ids = self.vault.project_ids(Project(project, Path(session.folder)))
                found.setdefault(model, {""}).update(map(str.lower, ids))
        return found


def author_of(answer: Answer) -> Author:
    return Author(Source.SYSTEM, model=answer.model)


def text_of(note: Note) -> str:
    return note.body if note.body.startswith(note.title) else f"{note.title}\n{note.body}"


def statement(note: Note) -> str:
    """A rule may be nothing but its title."""
    return note.body or note.title


def quotable(text: str) -> str:
    """Clean a text before cutting it: part of a comment or of a secret can no longer be told for one."""
    return without_comments(redact(text).text).strip()


def gist_of(note: Note) -> str:
    return title_of(quotable(note.body)) or quotable(note.title)


def presented(label: str, note: Note, width: int = NOTE_CHARACTERS) -> str:
    text = _clipped(text_of(note), width)
    said = f"\nThe user's own words: {_clipped(note.shown_quote, width)}" if note.shown_quote else ""
    origin = "heard from the user" if note.is_heard else f"from the {note.source}"
    return block(label, f"{note.type}, {origin}, {note.created}\n{text}{said}")


def is_presented_whole(note: Note) -> bool:
    return all(_clipped(text, NOTE_CHARACTERS) == text.strip() for text in (text_of(note), note.shown_quote))


def _clipped(text: str, width: int) -> str:
    text = quotable(text)
    return text if len(text) <= width else f"{text[:width]} […]"
