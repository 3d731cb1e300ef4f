"""What the model is asked about a piece of a session, and what it answers."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from tyl.host.llm.ask import ask
from tyl.host.llm.model import Model
from tyl.host.llm.usage import Trigger
from tyl.host.wording import one_line
from tyl.learning.crystallize.digest import Piece, block
from tyl.learning.crystallize.related import related_notes
from tyl.memory.mind.preferences import list_preferences
from tyl.memory.remember.matching import REPEATS_LOG, said_at
from tyl.storage.index.reading import read_index
from tyl.storage.notes.note import Note, Status
from tyl.storage.store.caller import Caller
from tyl.storage.store.logs import read_log

NOTES_CHARACTERS = 30_000  # of related notes in a request
WHOLE_NOTES, NOTE_CHARACTERS, TITLE_CHARACTERS = 40, 600, 120  # of the less likely ones, only the title is shown
MOST_MEMORIES = 12  # from one piece
MOST_SUBJECTS = 40  # of known preferences


class Verdict(StrEnum):
    NEW = "new"
    REPEAT = "repeat"
    AMEND = "amend"
    REPLACE = "replace"


class Summary(NamedTuple):
    title: str = ""
    done: Sequence[str] = ()
    open: Sequence[str] = ()
    next: Sequence[str] = ()
    asked: Sequence[str] = ()  # only where no model has read the session


class Memory(NamedTuple):
    quote: str
    type: str
    text: str
    title: str
    everywhere: bool
    verdict: Verdict
    note: str  # the path of the note that the verdict is about; empty if the model named none that it was shown
    twins: Sequence[str]  # the paths of more notes that it replaces


class Check(NamedTuple):
    note: str  # the path of a heard note
    follows: bool
    everywhere: bool


class Taste(NamedTuple):
    quote: str
    holder: str
    subject: str
    liked: bool


class Reflection(NamedTuple):
    quote: str
    text: str
    mood: str
    agency: float
    entropy: float
    valence: float
    salience: float


class Reading(NamedTuple):
    model: str
    summary: Summary
    memories: Sequence[Memory]
    checks: Sequence[Check]
    tastes: Sequence[Taste]
    reflection: Reflection | None


class _Shown(NamedTuple):
    label: str
    path: str
    text: str
    whole: bool


def ask_about(
    caller: Caller, piece: Piece, heard: Sequence[Note], so_far: str, day: str, model: Model, trigger: Trigger
) -> dict[str, Any]:
    """One call. The result is plain JSON, so that it can be kept until it is saved; `parse_reading` reads it."""
    related = [note for note in related_notes(caller, piece) if note not in heard]
    end, repeats = piece.events[-1].time, read_log(caller.vault, REPEATS_LOG)
    later = read_index(caller.vault, lambda index: {n.path for n in related if said_at(index, n, repeats) > end})
    notes = [*_shown(related, later), *(_shown_heard(f"h{number}", note) for number, note in enumerate(heard, 1))]
    prompt = [
        block("PROJECT", caller.project.name if caller.project else "none"),
        block("DATE", day),
        *(note.text for note in notes),
    ]
    instructions, schema = _data("instructions.md"), json.loads(_data("answer.json"))
    if caller.vault.settings.get("mind", True):
        instructions += _data("instructions_mind.md")
        schema["properties"] |= json.loads(_data("answer_mind.json"))
        schema["required"] = list(schema["properties"])
        subjects = dict.fromkeys(known.subject for known in list_preferences(caller.vault)[:MOST_SUBJECTS])
        prompt += [block("KNOWN SUBJECTS", "\n".join(subjects))] if subjects else []
    prompt += [block("SUMMARY SO FAR", so_far) if so_far else "", piece.text()]
    answer = ask(model, instructions, "".join(prompt), schema, trigger)
    return answer.value | {"model": answer.model, "notes": {note.label: (note.path, note.whole) for note in notes}}


def parse_reading(answer: Mapping[str, Any]) -> Reading:
    def named(label: str) -> tuple[str, bool]:
        path, whole = answer["notes"].get(label.lower().rpartition(" ")[2], ("", False))
        return path, whole

    def memory(verdict: str, note: str, twins: Sequence[str] = (), **fields: Any) -> Memory:
        path, whole = named(note)
        is_blind = verdict == Verdict.AMEND and not whole  # its text would lose what the model did not see
        others = [named(twin)[0] for twin in twins if verdict == Verdict.REPLACE]
        return Memory(verdict=Verdict.NEW if is_blind else Verdict(verdict), note=path, twins=others, **fields)

    checks = [check for check in answer.get("checks", ()) if check["note"].lower().rpartition(" ")[2].startswith("h")]
    return Reading(
        answer["model"],
        Summary(answer["title"], answer["done"], answer["open"], answer["next"]),
        [memory(**fields) for fields in answer["memories"][:MOST_MEMORIES]],
        [Check(named(check["note"])[0], check["follows"], check["everywhere"]) for check in checks],
        [Taste(**fields) for fields in answer.get("preferences", ())[:MOST_MEMORIES]],
        Reflection(**answer["journal"]) if answer.get("journal") else None,
    )


def _shown(notes: Sequence[Note], later: Collection[str]) -> Iterator[_Shown]:
    room = NOTES_CHARACTERS
    for number, note in enumerate(notes, 1):
        body = note.body.strip()
        if number <= WHOLE_NOTES and room > NOTES_CHARACTERS // 2:
            title = "" if body.startswith(note.title) else one_line(note.title, TITLE_CHARACTERS)
            text = f"{note.type}, from the {note.source}, {note.created}\n{title}\n{body[:NOTE_CHARACTERS]}"
        else:
            text = one_line(body if len(body) <= TITLE_CHARACTERS else note.title, TITLE_CHARACTERS)
        whole = body in text
        text = text if whole else f"{text} […]"
        text = block(f"NOTE n{number}", f"(later than this session)\n{text}" if note.path in later else text)
        if (room := room - len(text)) < 0:
            return
        yield _Shown(f"n{number}", note.path, text, whole)


def _shown_heard(label: str, note: Note) -> _Shown:
    about = note.type if note.status is Status.CURRENT else f"{note.type}, replaced since"
    text = f"{about}\ntitle: {note.title}\ntext: {one_line(note.body)}\nquote: {note.quote}"
    return _Shown(label, note.path, block(f"HEARD {label}", text), whole=True)


def _data(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
