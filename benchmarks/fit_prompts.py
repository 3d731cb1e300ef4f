"""Fit the weights by which the prompt hook chooses notes, and score them by leaving out one project at a time.

usage: python benchmarks/fit_prompts.py CLONES MODEL... [--write]

CLONES holds a clone of each repository that data/prompts.toml names, as OWNER+NAME/repo. One set of weights is fitted
over all the MODELs, and one for keywords alone. Each project is also read with an eighth of its notes, as a new vault
would have.

named: of the prompts that need a note, the share that get one. sure: the share that get it as a sure hit.
right: the share of sure hits that are relevant or acceptable. quiet: the share of everyday prompts that get nothing.
idle: the mean bytes of the answer to a task or a commit that needs no note.
"""

import argparse
import json
import re
import sys
import tempfile
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from prompt_sets import Labelled, read_sets

sys.path.insert(0, str(Path(__file__).parents[1]))

from tyl.primer.just_in_time import CANDIDATES
from tyl.primer.lines import DETAIL_BYTES
from tyl.primer.passages import passage
from tyl.primer.sentences import flattened
from tyl.primer.serving import injection
from tyl.recall.warnings import Checked
from tyl.search import prompts as gate
from tyl.search.documents import Document, Filter
from tyl.search.engine import Engine
from tyl.search.ranking import read_closely
from tyl.search.search_model import NO_MODEL, find_model
from tyl.vault.notes.note import Note

SMALL_VAULT = 8  # one note in so many
RIDGE = 3
NEWTON_STEPS = 15
ANSWER = r"(?m)^## (?:Solution|Fix|Guidance|Decision)\s+(?:#.*\s+)*(\S.*)"  # a label; tyl does not go by these words


class Prompt(NamedTuple):
    project: str
    model: str
    whole: bool  # asked of all the project's notes
    labelled: Labelled
    steers: bool
    signs: dict[int, gate.Signs]  # for each candidate, by the number of its note
    wording: dict[int, gate.Signs]  # the same before a model is loaded


def ask(project, model, every):
    notes = dict(list(enumerate(project.notes))[::every])
    if (found := find_model(model)) is None and model != NO_MODEL:
        sys.exit(f"{model} is not on this machine; `TYL_MODEL={model} tyl index` downloads it.")
    with tempfile.TemporaryDirectory() as scratch:
        engine = Engine(Path(scratch, "index"), found)
        engine.update(Document(str(number), *note) for number, note in notes.items())

        def search(text, by_meaning):
            sources = engine.sources(by_meaning=by_meaning)
            question, candidates = read_closely(text, Filter(), CANDIDATES, sources, unasked=False)
            signs = gate.prompt_signs(question, candidates, len(notes), sources.calibration) if candidates else []
            return question, {int(one.entry.key): own for one, own in zip(candidates, signs, strict=True)}

        for labelled in project.prompts:
            (question, signs), (_, wording) = search(labelled.text, True), search(labelled.text, False)
            labelled = labelled._replace(relevant=[number for number in labelled.relevant if number in notes])
            steers = gate.only_steers(question)
            yield Prompt(project.repository, model, every == 1, labelled, steers, signs, wording)


def fit(prompts):
    """Logistic regression. A prompt's relevant notes count as one, since any of them would do."""
    rows = [
        (signs, number in relevant, 1 / len(relevant) if number in relevant else 1)
        for prompt in prompts
        for relevant in [prompt.labelled.relevant]
        for number, signs in prompt.signs.items()
        if not (relevant and number in prompt.labelled.acceptable)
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


def fit_both(prompts):
    return {
        "meaning": fit([prompt for prompt in prompts if prompt.model != NO_MODEL]),
        "keywords": fit([prompt for prompt in prompts if prompt.model == NO_MODEL]),
    }


def answer(prompt, notes, weights):
    """The hook's text, the numbers of the notes in it, and those of the sure ones."""
    named = any(signs["named"] for signs in prompt.wording.values())
    promise = gate.best_odds(list(prompt.wording.values()), weights["keywords"])
    if not (named if prompt.steers else promise >= gate.PROMISING):
        return "", [], []
    by_wording = prompt.model == NO_MODEL or (promise >= gate.SETTLED and not prompt.steers)
    all_signs, own = (prompt.wording, weights["keywords"]) if by_wording else (prompt.signs, weights["meaning"])
    odds = {number: sum(gate.weighed(signs, own).values()) for number, signs in all_signs.items()}
    bar = gate.bar_for_a_line(list(odds.values()))
    hits = [number for number in sorted(odds, key=odds.get, reverse=True)[:CANDIDATES] if odds[number] >= bar]
    paths = {f"note-{number:06}": number for number in hits}
    checks = [Checked(Note(path, path, *notes[number], created="2026-01-01"), (), ()) for path, number in paths.items()]
    doubtful = [path for path, number in paths.items() if odds[number] < gate.SURE]
    served = injection(checks, (), (), prompt.labelled.text, doubtful)
    given = [paths[path] for path in (*served.notes, *served.named)]
    return served.text, given, [number for number in given if odds[number] >= gate.SURE]


def score(prompts, notes, weights):
    marks = {name: [] for name in ("named", "sure", "right", "quiet", "idle")}
    for prompt in prompts:
        kind, _, relevant, acceptable = prompt.labelled
        text, given, sure = answer(prompt, notes, weights)
        marks["right"] += [100 * (number in relevant + acceptable) for number in sure]
        if relevant:
            marks["named"].append(100 * any(number in relevant for number in given))
            marks["sure"].append(100 * any(number in relevant for number in sure))
        elif kind == "everyday":
            marks["quiet"].append(100 * (not text))
        elif kind != "chatter":
            marks["idle"].append(len(text.encode()))
    return marks


def report(prompts, projects):
    fits = {left: fit_both([prompt for prompt in prompts if prompt.project != left]) for left in projects}
    for model in dict.fromkeys(prompt.model for prompt in prompts):
        print(model)
        whole = [prompt for prompt in prompts if prompt.model == model and prompt.whole]
        for label, asked in {
            "all": whole,
            "all, without the silencing words": [prompt._replace(steers=False) for prompt in whole],
            "all, as new vaults": [prompt for prompt in prompts if prompt.model == model and not prompt.whole],
        }.items():
            rows = {
                left: score([prompt for prompt in asked if prompt.project == left], notes, fits[left])
                for left, notes in projects.items()
            }
            pooled = {name: [mark for row in rows.values() for mark in row[name]] for name in next(iter(rows.values()))}
            for project, row in ((rows if asked is whole else {}) | {label: pooled}).items():
                print(f"  {project:38}", *(f"{name} {fmean(marks or [np.nan]):3.0f} " for name, marks in row.items()))


def report_passages(sets):
    reached = [
        flattened(start[1])[:40] in passage(text, prompt.text, DETAIL_BYTES)
        for project in sets
        for prompt in project.prompts
        for _, text in (project.notes[number] for number in prompt.relevant)
        if (start := re.search(ANSWER, text))
    ]
    print(f"The passage has the start of the note's answer for {sum(reached)} of {len(reached)} prompts and notes.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clones", type=Path)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--write", action="store_true", help="replace tyl's weights with those fitted on all projects")
    args = parser.parse_args()
    sets = list(read_sets(args.clones))
    runs = [(one, model, every) for model in (*args.models, NO_MODEL) for one in sets for every in (1, SMALL_VAULT)]
    prompts = [prompt for run in runs for prompt in ask(*run)]
    report(prompts, {one.repository: one.notes for one in sets})
    report_passages(sets)
    weights = json.dumps(fit_both(prompts), indent=2)
    print(weights)
    if args.write:
        gate.WEIGHTS_FILE.write_text(f"{weights}\n")


if __name__ == "__main__":
    main()
