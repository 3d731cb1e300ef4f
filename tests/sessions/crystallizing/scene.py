"""Put a session into a vault's log from a short script, and say what a model answers about it."""

import re

from tests.harness.mock_model import Answer, text_of
from tyl.host.models.usage import Trigger
from tyl.sessions.crystallizing.batch import crystallize
from tyl.vault.events import SHELL, Event, EventKind, append
from tyl.vault.notes.note import CHRONICLE_TYPES, Source
from tyl.vault.notes.reader import read_note
from tyl.vault.session_folders import read_session
from tyl.vault.vault import Author

STEPS = {
    "user": lambda text: Event(EventKind.PROMPT, text),
    "script": lambda text: Event(EventKind.PROMPT, text, scripted=True),
    "agent": lambda text: Event(EventKind.STOP, text),
    "run": lambda command, output="": Event(EventKind.TOOL, command, SHELL, output),
    "fail": lambda command, output: Event(EventKind.FAILURE, command, SHELL, output),
    "tool": lambda tool, text, output: Event(EventKind.TOOL, text, tool, output),
    "edit": lambda file: Event(EventKind.TOOL, tool="Edit", files=(file,), changed=True),
    "end": lambda: Event(EventKind.END),
}
WORK = [("user", "Add a retry to the uploader"), ("edit", "upload.py"), ("agent", "It retries three times now.")]


class Scene:
    """A project in a sandbox."""

    def __init__(self, box, project=None):
        self.box, self.project = box, project or box.project()

    @property
    def vault(self):
        return self.box.caller().vault

    def agent(self, session="s1", client="claude-code"):
        return self.box.caller(self.project, Author(Source.AGENT, client, session))

    def play(self, *steps, session="s1", client="claude-code", ended=True, time=0):
        caller = self.agent(session, client)
        for kind, *details in (*steps, *[("end",)] * ended):
            append(caller, STEPS[kind](*details)._replace(time=time))
        return read_session(caller.vault, session)

    def crystallize(self, session="s1", trigger=Trigger.COMMAND):
        (result,) = crystallize(self.vault, [read_session(self.vault, session)], trigger)
        return result

    def notes(self, folder):
        files = sorted((self.box.vault / folder).rglob("*.md"))
        return [read_note(file.relative_to(self.box.vault).as_posix(), file.read_bytes()) for file in files]

    def learned(self):
        return [note for note in self.notes("knowledge") if note.project and note.type not in CHRONICLE_TYPES]

    def session_notes(self):
        return self.notes("journal/sessions")


def memory(quote, text=None, type="fact", verdict="new", note="", title="", everywhere=False, twins=(), **triggers):
    """`note` is some text of the related note that the verdict is about."""
    what = {"quote": quote, "text": text or quote, "type": type, "title": title, "everywhere": everywhere}
    lists = {"on_command": [], "on_edit": [], "on_text": [], "paths": []} | triggers
    return what | lists | {"verdict": verdict, "note": note, "twins": twins}


def check(note, follows=True, everywhere=False):
    return {"note": note, "follows": follows, "everywhere": everywhere}


def reading(*memories, checks=(), **fields):
    """A reply for the mock. Like a model, it can name only notes that are in the request."""

    def reply(request):
        def labelled(each):
            twins = {"twins": [label_of(twin, request) for twin in each["twins"]]} if "twins" in each else {}
            return each | {"note": each["note"] and label_of(each["note"], request)} | twins

        named = {"memories": [*map(labelled, memories)], "checks": [*map(labelled, checks)]}
        summary = {"title": "Retry uploads", "done": ["Uploads are retried."], "open": [], "next": []}
        return Answer(summary | named | {"preferences": [], "journal": None} | fields)

    return reply


def label_of(text, request):
    notes = re.findall(r"(?m)^(?:NOTE|HEARD) ([nh]\d+):\n((?:  .*\n)+)", text_of(request))
    return next((label for label, shown in notes if text in shown), "")
