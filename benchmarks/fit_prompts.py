"""Fit the weights by which the prompt hook chooses notes, and score them by leaving out one project at a time.

usage: python benchmarks/fit_prompts.py DATA MODEL... [--signs FILE] [--write]

DATA holds one folder for each project, with corpus.jsonl (id, title, text) and queries.jsonl (text, relevant,
acceptable, kind). `relevant` notes should reach the agent, `acceptable` ones do no harm, and a prompt of the kind
`everyday` is one such as "run the tests". One set of weights is fitted over all the MODELs, and one for keywords alone.
Each project is also read with an eighth of its notes, as a new vault would have.

named: of the prompts that need a note, the share that get one. sure: the share that get it as a sure hit.
right: the share of sure hits that are relevant or acceptable. lines: notes for each prompt that needs none.
quiet: the share of everyday prompts that need no note and get none.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from tyl.primer.serving import MOST_NOTES
from tyl.search.documents import Document, Filter
from tyl.search.engine import Engine
from tyl.search.prompts import LIKELY, SURE, WEIGHTS_FILE, prompt_signs, weighed
from tyl.search.ranking import read_closely
from tyl.search.search_model import NO_MODEL, find_model

SMALL_VAULT = 8  # one note in so many
RIDGE = 3
NEWTON_STEPS = 15


class Prompt(NamedTuple):
    project: str
    model: str
    whole: bool  # asked of all the project's notes
    kind: str
    relevant: list[str]
    acceptable: list[str]
    signs: dict[str, dict[str, float]]  # for each candidate


def read(path):
    return [json.loads(line) for line in path.read_text().split("\n") if line]


def ask(folder, model, every):
    notes = {note["id"]: note for note in read(folder / "corpus.jsonl")[::every]}
    if (found := find_model(model)) is None and model != NO_MODEL:
        sys.exit(f"{model} is not on this machine; `TYL_MODEL={model} tyl index` downloads it.")
    with tempfile.TemporaryDirectory() as scratch:
        engine = Engine(Path(scratch, "index"), found)
        engine.update(Document(key, note["title"], note["text"]) for key, note in notes.items())
        sources = engine.sources()
        for query in read(folder / "queries.jsonl"):
            question, candidates = read_closely(query["text"], Filter(), MOST_NOTES, sources, unasked=True)
            signs = prompt_signs(question, candidates, len(notes), sources.calibration)
            by_key = {candidate.entry.key: own for candidate, own in zip(candidates, signs, strict=True)}
            relevant = [key for key in query["relevant"] if key in notes]
            yield Prompt(folder.name, model, every == 1, query["kind"], relevant, query["acceptable"], by_key)


def fit(prompts):
    """Logistic regression. A prompt's relevant notes count as one, since any of them would do."""
    rows = [
        (signs, key in prompt.relevant, 1 / len(prompt.relevant) if key in prompt.relevant else 1)
        for prompt in prompts
        for key, signs in prompt.signs.items()
        if not (prompt.relevant and key in prompt.acceptable)
    ]
    signs, wanted, counts = zip(*rows, strict=True)
    names = [name for name in signs[0] if any(own[name] for own in signs)]
    table = np.array([[own[name] for name in names] for own in signs], float)
    counts = np.array(counts) / len({prompt.model for prompt in prompts})
    weights, ridge = np.zeros(len(names)), np.diag(RIDGE * table.var(axis=0) + 1e-6)
    for _ in range(NEWTON_STEPS):
        chances = 1 / (1 + np.exp(-table @ weights))
        slope = table.T @ (counts * (chances - wanted)) + ridge @ weights
        weights -= np.linalg.solve((table.T * (counts * chances * (1 - chances))) @ table + ridge, slope)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def score(prompts, weights):
    marks = {name: [] for name in ("named", "sure", "right", "lines", "quiet")}
    for prompt in prompts:
        odds = {key: sum(weighed(signs, weights).values()) for key, signs in prompt.signs.items()}
        given = [key for key in sorted(odds, key=odds.get, reverse=True)[:MOST_NOTES] if odds[key] >= LIKELY]
        sure = [key for key in given if odds[key] >= SURE]
        marks["right"] += [100 * (key in prompt.relevant + prompt.acceptable) for key in sure]
        if prompt.relevant:
            marks["named"].append(100 * any(key in prompt.relevant for key in given))
            marks["sure"].append(100 * any(key in prompt.relevant for key in sure))
        else:
            marks["lines"].append(len(given))
            marks["quiet"] += [100 * (not given)] if prompt.kind == "everyday" else []
    return {name: fmean(values or [np.nan]) for name, values in marks.items()}


def report(prompts):
    projects = sorted({prompt.project for prompt in prompts})
    fits = {left: fit([prompt for prompt in prompts if prompt.project != left]) for left in projects}
    for model in dict.fromkeys(prompt.model for prompt in prompts):
        asked = [prompt for prompt in prompts if prompt.model == model and prompt.whole]
        rows = {left: score([prompt for prompt in asked if prompt.project == left], fits[left]) for left in projects}
        rows["mean"] = {name: fmean(row[name] for row in rows.values()) for name in rows[projects[0]]}
        print(model)
        for project, row in rows.items():
            print(f"  {project:14}", *(f"{name} {value:5.1f} " for name, value in row.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--signs", type=Path, help="keep what the searches found here, and read it if it is there")
    parser.add_argument("--write", action="store_true", help="replace tyl's weights with those fitted on all projects")
    args = parser.parse_args()
    if args.signs and args.signs.exists():
        prompts = [Prompt(*fields) for fields in json.loads(args.signs.read_bytes())]
    else:
        folders = sorted(path for path in args.data.iterdir() if path.is_dir())
        runs = [(f, model, every) for model in (*args.models, NO_MODEL) for f in folders for every in (1, SMALL_VAULT)]
        prompts = [prompt for run in runs for prompt in ask(*run)]
        if args.signs:
            args.signs.write_text(json.dumps(prompts))
    groups = {
        "meaning": [prompt for prompt in prompts if prompt.model != NO_MODEL],
        "keywords": [prompt for prompt in prompts if prompt.model == NO_MODEL],
    }
    for group in groups.values():
        report(group)
    weights = json.dumps({name: fit(group) for name, group in groups.items()}, indent=2)
    print(weights)
    if args.write:
        WEIGHTS_FILE.write_text(f"{weights}\n")


if __name__ == "__main__":
    main()
