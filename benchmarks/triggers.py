"""Score the triggers that a model writes for real corrections: the repeats that they stop, and the other calls.

usage: python benchmarks/triggers.py TRANSCRIPTS WORK [LABELS]

LABELS is data/triggers.json, which is held out, unless you give another: try changes on data/triggers_development.json.
TRANSCRIPTS holds REPOSITORY/SESSION.jsonl for all sessions of the repositories in LABELS, which says where they are
published. The stretch of the session around each correction is crystallized in a vault of its own. The model's endpoint
replays WORK/answers/ID.json; a request that has no answer yet is written to WORK/requests/ID.txt, beside the
instructions and the schema. Have a model answer those, and run this again until none is left.

All the calls of each repository are then replayed in order, with each rule in force from its correction on. The
agent is taken to heed a stop of a labelled repeat, and to go ahead after any other.
"""

import json
import os
import shutil
import sys
import tempfile
from bisect import bisect_left
from collections import Counter, defaultdict
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.corrections import replay
from tests.harness.mock_model import mock_model
from tests.harness.sandbox import Sandbox
from tyl.guards.trial import MOST_CALLS
from tyl.guards.triggers import CallMatcher, PlannedCall, stopping_triggers
from tyl.host.models.usage import Trigger
from tyl.host.projects import Project
from tyl.remember.needless_stops import is_needless
from tyl.sessions.crystallizing.batch import crystallize
from tyl.sessions.payloads import Payload, planned_call, tool_event
from tyl.sessions.transcripts.transcript import records
from tyl.sessions.transcripts.transcript_files import read_transcript
from tyl.vault.events import Event, EventKind, append, append_line
from tyl.vault.notes.note import Source
from tyl.vault.notes.reader import read_note
from tyl.vault.session_folders import LOG_FILE, read_session, session_folder
from tyl.vault.vault import Author, Caller, Vault

LABELS = Path(__file__).with_name("data") / "triggers.json"
EVENTS_BEFORE, EVENTS_AFTER = 60, 30
ID_LENGTH = 12


class RealCall(NamedTuple):
    time: float
    id: str
    context: tuple[str, str, int]  # the session, the subagent, and the compactions so far
    root: str
    event: Event
    planned: PlannedCall


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


def calls_in(file):
    root, compactions = "", 0
    with file.open("rb") as lines:
        wanted = (line for line in lines if b'"tool_use"' in line or b'"compact_boundary"' in line)
        for record in (record for line in wanted for record in records(line)):
            compactions += record.text("subtype") == "compact_boundary"
            root = root or record.text("cwd")
            blocks = record.get("message", "content") if record.text("type") == "assistant" else None
            for block in map(Payload, blocks if isinstance(blocks, list) and record.text("timestamp") else ()):
                if block.text("type") == "tool_use":
                    payload = Payload({"tool_input": block.get("input")})
                    event = tool_event(payload, block.text("name"), "", Path(root), failed=False)
                    when, context = seconds(record.text("timestamp")), (file.stem, record.text("agentId"), compactions)
                    planned = planned_call(payload, event)
                    yield RealCall(when, block.text("id")[-ID_LENGTH:], context, root, event, planned)


def all_calls(folder):
    """In order. A resumed session repeats the calls of the one before it."""
    unique = {call.id: call for file in sorted(folder.glob("*.jsonl"), reverse=True) for call in calls_in(file)}
    return sorted(unique.values(), key=lambda call: call[:2])


def excerpt(transcript, label):
    """From well before the correction to the user's next message."""
    events = [event for event in transcript.events if event.kind not in (EventKind.START, EventKind.END)]
    prompts = [at for at, event in enumerate(events) if event.kind is EventKind.PROMPT]
    said = min(prompts, key=lambda at: abs(events[at].time - seconds(label["said"])))
    end = min([said + EVENTS_AFTER, *(at for at in prompts if at > said)])
    return events[max(said - EVENTS_BEFORE, 0) : end]


def capture_earlier(vault, project, calls):
    """What a new trigger is tried against. These are never sent to the model, so they need no redaction."""
    for call in calls:
        session = f"earlier-{call.context[0]}"
        event = call.event._replace(time=call.time)
        if session_folder(vault, session).exists():
            append_line(session_folder(vault, session) / LOG_FILE, event._asdict())
        else:
            append(Caller(vault, project._replace(root=Path(call.root)), Author(Source.AGENT, "", session)), event)


def learn(file, label, earlier, template, url):
    """The rules that were saved; None while a request waits for its answer."""
    with tempfile.TemporaryDirectory() as home:
        shutil.copytree(template.home, home, dirs_exist_ok=True)
        box = Sandbox(Path(home))
        os.environ.clear()
        os.environ.update(box.env, TYL_LLM="anthropic", ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="replayed")
        vault, transcript = Vault(box.vault), read_transcript(file)
        project = Project(f"github.com/{label['repository']}".lower(), box.home / file.parent.name)
        project.root.mkdir()
        capture_earlier(vault, project, earlier)
        caller, events = Caller(vault, project, Author(Source.AGENT, "claude-code", "s")), excerpt(transcript, label)
        for event in (*events, Event(EventKind.END, time=events[-1].time)):
            files = tuple(name.removeprefix(f"{transcript.folder}/") for name in event.files)
            append(caller, event._replace(files=files))
        (result,) = crystallize(vault, [read_session(vault, "s")], Trigger.APPROVED)
        if result.outcome != "crystallized":
            print(f"{label['id']}: {result.reason}", flush=True)
            return None
        notes = [read_note(note.name, note.read_bytes()) for note in (box.vault / "knowledge").rglob("*.md")]
    return [note for note in notes if note.type == "rule" and note.is_heard]


def score(calls, labels, learned):
    """As the hook does it: a rule stops only the first call that it matches in each context."""
    counts, stopped, repeated, stops = Counter(), set(), set(), defaultdict(list)
    rules = [(label, rule, stopping_triggers(rule)) for label in labels for rule in learned[label["id"]]]
    rules = [(label, seconds(label["said"]), rule, triggers) for label, rule, triggers in rules if any(triggers)]
    repeats = {call: label for label in labels for call in label["repeats"]}
    start, needless = min(seconds(label["said"]) for label in labels), Counter()
    for call in (call for call in calls if call.time > start):
        matcher = CallMatcher(call.planned, call.root, call.root)
        stopping = []
        for label, said, rule, triggers in rules:
            key, session = (label["id"], rule.title), call.context[0]
            if said < call.time and (key, call.context) not in stopped and matcher.match(triggers, rule.paths):
                outcomes = {
                    trigger: [went_ahead for where, went_ahead in stops[key, trigger] if where != session]
                    for _, trigger in triggers.each()
                }  # a session's stops count once it is over
                live = triggers.without([trigger for trigger in outcomes if is_needless(outcomes[trigger])])
                if trigger := matcher.match(live, rule.paths):
                    stopping.append(key)
                    stopped.add((key, call.context))
                    stops[key, trigger].append((session, call.id not in repeats))
        if not (label := repeats.get(call.id)):
            counts.update(others=1, others_stopped=bool(stopping))
            needless.update(stopping)
        elif (label["id"], call.context) not in repeated:
            repeated.add((label["id"], call.context))
            kind = "repeats" if label["expressible"] else "inexpressible"
            counts.update({kind: 1, f"{kind}_stopped": bool(stopping), (label["id"], bool(stopping)): 1})
    for label in labels:
        caught, missed = counts[label["id"], True], counts[label["id"], False]
        print(f"{label['id']} {label['about']}: {caught} of {caught + missed} repeats stopped")
        for rule in learned[label["id"]]:
            triggers = [trigger for _, trigger in stopping_triggers(rule).each()]
            print(f"    {rule.title} {triggers}: {needless[label['id'], rule.title]} other calls")
    counts["with_triggers"] = len({label["id"] for label, *_ in rules})
    return counts


def main(transcripts, work, labels_file=LABELS):
    labels, work = json.loads(Path(labels_file).read_bytes())["corrections"], Path(work).resolve()
    transcripts, counts, waiting = Path(transcripts).resolve(), Counter(), 0
    shutil.rmtree(work / "requests", ignore_errors=True)
    for folder in ("answers", "requests"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    has_answers, template = any((work / "answers").iterdir()), Sandbox(work / "home")
    if not template.vault.exists():
        template.tyl("init", "--no-agents")
        template.settle()
    with mock_model((), replay(work)) as (url, _):
        for repository in dict.fromkeys(label["repository"] for label in labels):
            folder, learned = transcripts / repository.partition("/")[2], {}
            own = [label for label in labels if label["repository"] == repository]
            calls = all_calls(folder) if has_answers else []
            for label in own:
                before = calls[: bisect_left(calls, seconds(label["said"]), key=lambda call: call.time)]
                file = folder / f"{label['session']}.jsonl"
                learned[label["id"]] = learn(file, label, before[-MOST_CALLS:], template, url)
            if not (waiting := waiting + list(learned.values()).count(None)):
                counts += score(calls, own, learned)
    if waiting:
        sys.exit(f"{waiting} corrections wait for answers to the requests in {work / 'requests'}.")
    print(f"{counts['with_triggers']} of {len(labels)} corrections gave a rule that stops calls")
    for kind, what in (
        ("repeats", "repeats that a trigger can express"),
        ("inexpressible", "other repeats"),
        ("others", "other calls"),
    ):
        stopped = counts[f"{kind}_stopped"]
        print(f"{what}: {stopped:,} of {counts[kind]:,} stopped ({stopped / max(counts[kind], 1):.2%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
