"""The labelled prompts of data/prompts.toml, each set with the notes that it reads from a clone of its project."""

import re
import subprocess
import sys
import tomllib
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

LABELS = Path(__file__).with_name("data") / "prompts.toml"
SHORTEST_INSTRUCTION, LONGEST_TITLE = 46, 150
PADDED = 4  # one task in so many is also asked after some chatter


class Labelled(NamedTuple):
    kind: str
    text: str
    relevant: list[int]
    acceptable: list[int]


class PromptSet(NamedTuple):
    repository: str
    notes: list[tuple[str, str]]  # title and text
    prompts: list[Labelled]


def read_sets(clones):
    labels = tomllib.loads(LABELS.read_text())
    for project in labels["projects"]:
        clone = clones / project["repository"].replace("/", "+") / "repo"
        notes = [as_note(text) for text in files(clone, project["commit"], project.get("pages"))]
        notes += [note for text in files(clone, project["commit"], project.get("instructions")) for note in split(text)]
        tasks = [Labelled("task", *row) for row in project["tasks"]]
        prompts = [
            *tasks,
            *(
                Labelled("commit", git(clone, "log", "-1", "--format=%s", commit).strip(), *marks)
                for commit, *marks in project["commits"]
            ),
            *(
                task._replace(kind="padded", text=f"{chatter}\n\nAlso, {task.text}")
                for task, chatter in zip(tasks[::PADDED], cycle(labels["chatter"]))
            ),
            *(Labelled(kind, text, [], []) for kind in ("everyday", "chatter") for text in labels[kind]),
        ]
        yield PromptSet(project["repository"], [note for note in notes if note[0]][: project["notes"]], prompts)


def git(clone, *arguments):
    done = subprocess.run(["git", "-C", clone, *arguments], capture_output=True, text=True, errors="replace")
    if done.returncode:
        sys.exit(f"{done.stderr.strip()}\n{clone} must be a clone with its whole history.")
    return done.stdout


def files(clone, commit, under):
    paths = git(clone, "ls-tree", "-r", "--name-only", commit, under).splitlines() if under else []
    return [git(clone, "show", f"{commit}:{path}") for path in paths if path.endswith(".md")]


def as_note(text):
    title = ""
    if text.startswith("---"):
        header, _, text = text[3:].partition("\n---")
        title = found[1] if (found := re.search(r"""(?m)^title: *["']?(.*?)["']?$""", header)) else ""
    if heading := re.search(r"(?m)^# (.*)\n", text[:400]):
        title, text = title or heading[1], text[heading.end() :]
    return title, text.strip()


def split(text):
    """A note for each paragraph or list item, after its heading."""
    heading = ""
    for block in map(str.strip, re.split(r"\n(?=[-*] |#|\d+\. )|\n\n", re.sub(r"(?s)```.*?```", "", text))):
        if block.startswith("#"):
            heading = block.partition("\n")[0].strip("# ")
            continue
        line = " ".join(re.sub(r"^([-*]|\d+\.) ", "", block).split())
        if len(line) >= SHORTEST_INSTRUCTION and not line.endswith(":") and not line.startswith(("|", ">", "<")):
            line = f"{heading}: {line}"
            yield re.split(r"(?<=\w\w)\. ", line)[0][:LONGEST_TITLE], line
