"""A dream's calls to a model: which may see a project's notes, how they are shown, and checks on what it writes."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from tyl.dream.dream_plan import UnfoundedError
from tyl.host.files import write_atomic
from tyl.host.models.ask import Answer, ask
from tyl.host.models.model_choice import Model, Provider, Size, chosen_provider
from tyl.host.models.provider import LimitError, ModelError
from tyl.host.models.usage import Trigger
from tyl.host.projects import Project
from tyl.host.secrets.redact import redact
from tyl.review.proposals import digest
from tyl.review.waiting import answers_folder
from tyl.sessions.crystallizing.model_request import block
from tyl.sessions.vendor import has_same_vendor, session_model
from tyl.vault.notes.body import WIKILINK
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import title_of
from tyl.vault.notes.note import Note, Source
from tyl.vault.notes.words import find_quote, is_reordered, literals, sentences, urls, words
from tyl.vault.session_folders import list_sessions
from tyl.vault.vault import OFF, Author, Vault, route

NOTE_CHARACTERS = 2500
MOST_FAILURES = 2
_PROMPTS = Path(__file__).with_name("prompts")

_CODE_SPAN = r"`[^`\n]+`"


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

    def ask(
        self, task: str, prompt: str, notes: Sequence[Note], size: Size = Size.HAIKU, also: str = ""
    ) -> Answer | None:
        """None when there is no answer, and the work stays for a later dream. `also` adds to the instructions."""
        if not (model := self.model_for(*notes)) or not self.trigger:
            return None
        model = model._replace(size=self.size or size)
        kept = answers_folder(self.vault) / digest([task, prompt, *model], 16)
        with suppress(FileNotFoundError, ValueError):
            return Answer(*json.loads(kept.read_bytes()))
        instructions = (_PROMPTS / f"{task}.md").read_text() + also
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
        for (_, project), session in sorted(latest.items()):
            if (model := session_model(self.vault, session)) and has_same_vendor(self.vault, session):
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
    origin = "heard from the user" if note.is_heard else f"from {note.whose}"
    return block(label, f"{note.type}, {origin}, {note.created}\n{text}{said}")


def is_presented_whole(note: Note) -> bool:
    return all(_clipped(text, NOTE_CHARACTERS) == text.strip() for text in (text_of(note), note.shown_quote))


def _clipped(text: str, width: int) -> str:
    text = quotable(text)
    return text if len(text) <= width else f"{text[:width]} […]"


def quoted(note: Note, quote: str) -> str:
    """The whole sentences that hold the quote, from all that the model was shown of the note."""
    if not (found := find_quote(quotable(f"{text_of(note)}\n{note.shown_quote}"), quote)):
        raise UnfoundedError(f"A quote was not found in {note.name}.")
    return found


def cited(note: Note, sentence: str) -> str:
    said = f', heard from "{quotable(note.shown_quote)}"' if note.shown_quote else ""
    return f'{note.name} ({note.source}, {note.created}): "{sentence}"{said}'


def keeps_order(part: str, whole: str) -> bool:
    """Whether all the words of `part` stand in `whole`, in the same order."""
    rest = iter(words(whole))
    return all(word in rest for word in words(part))


def is_rearranged(one: str, other: str) -> bool:
    """Whether the texts, or a sentence of each, have the same words in another order, or two that changed places."""
    ours, theirs = set(sentences(one)), set(sentences(other))
    pairs = [(one, other), *((first, second) for first in ours - theirs for second in theirs - ours)]
    return any(is_reordered(*pair) or _has_swap(*pair) for pair in pairs)


def require_nothing_new(text: str, source: str) -> None:
    """No number, identifier, path, link or piece of code that the source lacks."""
    if not text.strip() or len(text) > 2 * NOTE_CHARACTERS:
        raise UnfoundedError("A note's text was empty, or far longer than its sources.")
    has_new_code = any(span.strip("`") not in source for span in re.findall(_CODE_SPAN, text))
    if has_new_code or _exact_parts(text) - _exact_parts(source):
        raise UnfoundedError("A text held a name, number or link that its sources lack.")


def require_mergeable(text: str, one: Note, other: Note) -> None:
    """Refuse `text` as the wording for both notes where the facts are against it."""
    first, second = statement(one), statement(other)
    ours, theirs = _exact_parts(first), _exact_parts(second)
    if ours - theirs and theirs - ours:
        raise UnfoundedError(f"{one.name} and {other.name} differ in a name, number or link.")
    if is_rearranged(first, second) or is_rearranged(one.title, other.title):
        raise UnfoundedError(f"{one.name} and {other.name} have the same words in another order.")
    require_nothing_new(text, f"{first}\n{second}")
    for note, said in ((one, first), (other, second)):
        if _exact_parts(said) - _exact_parts(text) or any(span not in text for span in re.findall(_CODE_SPAN, said)):
            raise UnfoundedError(f"A merge left out part of {note.name}.")
        if is_rearranged(text, said):
            raise UnfoundedError(f"A merge put the words of {note.name} in another order.")


def _exact_parts(text: str) -> set[str]:
    return {*literals(text), *urls(text), *(f"[[{inside}]]" for inside in re.findall(WIKILINK, text))}


def _has_swap(one: str, other: str) -> bool:
    """Whether two words stand on opposite sides of a third, as in "npm, not pnpm" and "pnpm, not npm"."""
    place_in_other = {word: place for place, word in enumerate(_numbered(other))}
    places = [place_in_other[word] for word in _numbered(one) if word in place_in_other]
    return any(max(places[:at]) > places[at] > min(places[at + 1 :]) for at in range(1, len(places) - 1))


def _numbered(text: str) -> Iterator[tuple[str, int]]:
    """Its words, with the first "not" told from the second."""
    seen: Counter[str] = Counter()
    for word in words(text):
        seen[word] += 1
        yield word, seen[word]
