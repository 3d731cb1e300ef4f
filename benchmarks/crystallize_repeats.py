"""When a session says a known fact in fresh words, is the earlier note in the model's request?

usage: python benchmarks/crystallize_repeats.py [--faq FOLDER]

The vault has 1,000 notes. Each fact is said once, by the user or by the agent, inside a short session and inside a long
one. The model is a mock that answers "repeat" if it is shown the note. TYL_MODEL names the search model, or `none`.

FOLDER is a retrieval set (corpus.jsonl and queries.jsonl) whose queries paraphrase its titles, such as StackFAQ. It
replaces the model-written facts.
"""

import argparse
import json
import os
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.harness.mock_model import serving, text_of
from tests.harness.sandbox import Sandbox
from tests.sessions.crystallizing.scene import Scene, label_of, memory, reading
from tyl.host.messages import one_line
from tyl.host.models.usage import Trigger
from tyl.search.model_setup import set_up_model
from tyl.search.search_model import wanted_model

DATA = Path(__file__).with_name("data")
NOTES = 1000


def load(name):
    return tomllib.loads((DATA / f"crystallize_{name}.toml").read_text(encoding="utf-8"))


def faq_pairs(folder):
    corpus, queries = (
        [json.loads(line) for line in (folder / name).read_text(encoding="utf-8").split("\n") if line]
        for name in ("corpus.jsonl", "queries.jsonl")
    )
    paraphrase = {query["relevant"][0]: query["text"] for query in queries}
    return [(one_line(entry["title"], 120), paraphrase[entry["id"]]) for entry in corpus if entry["id"] in paraphrase]


def fill(scene, pairs):
    data = load("repeats")
    others = [f"{subject} {claim}" for subject, claim in product(data["subjects"], data["claims"])]
    for number, text in enumerate([*(known for known, _ in pairs), *others][:NOTES]):
        scene.box.note(f"knowledge/{number}.md", text, type="fact", project="example.com/acme/app", source="user")
    scene.box.commit()


def measure(scene, pairs, voice, backgrounds, name):
    shown, sizes = 0, []
    for number, (known, fresh) in enumerate(pairs):
        steps = backgrounds[number % len(backgrounds)]
        middle = len(steps) // 2
        scene.play(*steps[:middle], (voice, fresh), *steps[middle:], session=f"{name}{number}")

        def reply(request, known=known, fresh=fresh):
            repeat = memory(fresh, known, verdict="repeat", note=known)
            return reading(*[repeat] * is_shown(known, request))(request)

        with serving(scene.box, [reply]) as requests:
            result = scene.crystallize(f"{name}{number}", Trigger.APPROVED)
        assert result.outcome == "crystallized", result.reason
        shown += is_shown(known, requests[0])
        sizes.append(text_of(requests[0]["messages"]).count("\nNOTE "))
    return shown, sum(sizes) / len(sizes)


def is_shown(known, request):
    return bool(label_of(known, request))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--faq", type=Path, metavar="FOLDER")
    args = parser.parse_args()
    pairs = faq_pairs(args.faq) if args.faq else load("repeats")["pairs"]
    short = [session["steps"] for session in load("sessions")["session"]]
    long = [[step for steps in short for step in steps]]
    model = set_up_model(wanted_model())
    with tempfile.TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        os.environ.update(box.env, TYL_MODEL=str(model.folder) if model else "none", TYL_LLM="anthropic")
        box.env = os.environ
        box.tyl("init", "--no-agents")
        scene = Scene(box)
        fill(scene, pairs)
        print("said by  session  note in the request  notes in a request")
        for voice, (length, backgrounds) in product(("user", "agent"), {"short": short, "long": long}.items()):
            shown, size = measure(scene, pairs, voice, backgrounds, f"{voice}-{length}")
            print(f"{voice:9}{length:9}{f'{shown}/{len(pairs)} ({shown / len(pairs):.0%})':21}{size:.0f}", flush=True)
        print(f"files made by the verdict repeat: {len(scene.learned()) - NOTES}")
        box.settle()


if __name__ == "__main__":
    main()
