"""Score how many of the lasting corrections in real sessions become rules, and how many one-off instructions do.

usage: python benchmarks/corrections.py TRANSCRIPTS WORK [SESSION...]

TRANSCRIPTS holds SESSION.jsonl for each session in data/corrections.json, which says where they are published. Each is
imported into a vault of its own under WORK and crystallized. The model's endpoint replays WORK/answers/ID.json; a
request that has no answer yet is written to WORK/requests/ID.txt, beside the instructions and the schema. Have a model
answer those, and run this again until none is left.
"""

import json
import os
import sys
from hashlib import sha256
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.harness.mock_model import Answer, HttpError, mock_model
from tests.harness.sandbox import Sandbox
from tyl.host import clock
from tyl.host.models.usage import Trigger
from tyl.sessions.activity import typed
from tyl.sessions.crystallizing.batch import crystallize
from tyl.vault.events import read_events
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.words import find_quote, fingerprint
from tyl.vault.session_folders import list_sessions

LABELS = Path(__file__).with_name("data") / "corrections.json"


def replay(work):
    def reply(request):
        prompt = request["messages"][0]["content"]
        name = sha256(f"{request['system']}{prompt}".encode()).hexdigest()[:12]
        if (answer := work / "answers" / f"{name}.json").exists():
            return Answer(json.loads(answer.read_bytes()))
        schema = json.dumps(request["output_config"]["format"]["schema"])
        (work / "instructions.txt").write_text(f"{request['system']}\n\nThe answer's schema:\n{schema}\n")
        (work / "requests" / f"{name}.txt").write_text(prompt)
        return HttpError(400, "invalid_request_error", f"waits for {name}")

    return reply


def learn(transcript, home, url):
    """The user's messages and the rules that were saved; None while a request waits for its answer."""
    box = Sandbox(home)
    if not box.vault.exists():
        box.tyl("init", "--no-agents")
        box.tyl("import", "transcripts", transcript, "--since", "2020-01-01")
    os.environ.clear()
    os.environ.update(box.env, TYL_LLM="anthropic", ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="replayed")
    vault = box.caller().vault
    (result,) = crystallize(vault, list_sessions(vault), Trigger.APPROVED)
    if result.outcome == "failed":
        print(f"{transcript.stem}: {result.reason}")
        return None
    notes = [read_note(file.name, file.read_bytes()) for file in (box.vault / "knowledge").rglob("*.md")]
    return typed(read_events(vault, result.session)), [note for note in notes if note.type == "rule" and note.is_heard]


def rests_on(rule, message, mark):
    is_then = rule.text("said") == clock.moment(message.time)
    return is_then and fingerprint(message.text) == mark and find_quote(message.text, rule.quote.rstrip("…"))


def main(transcripts, work, *chosen):
    labels, work = json.loads(LABELS.read_bytes())["sessions"], Path(work).resolve()
    for folder in ("answers", "requests"):
        (work / folder).mkdir(parents=True, exist_ok=True)
    with mock_model((), replay(work)) as (url, _):
        learned = {name: learn(Path(transcripts, f"{name}.jsonl"), work / name, url) for name in chosen or labels}
    if None in learned.values() or chosen:
        return
    ruled = {"lasting": [], "once": [], "unclear": []}
    for name, (messages, rules) in learned.items():
        for kind, found in ruled.items():
            for mark in labels[name][kind]:
                made = [rule for rule in rules if any(rests_on(rule, each, mark) for each in messages)]
                found.append(bool(made))
                if made or kind == "lasting":
                    print(kind, name[:8], mark, [(rule.quote, rule.body) for rule in made] or "MISSED")
    for kind, found in ruled.items():
        print(f"{kind}: {sum(found)} of {len(found)} became rules ({sum(found) / len(found):.1%})")
    print(f"{sum(len(rules) for _, rules in learned.values())} rules from {len(learned)} sessions")


if __name__ == "__main__":
    main(*sys.argv[1:])
