"""Vaults to time tyl on, written from the prose and code that come with Python."""

import json
import random
import re
import subprocess
import sysconfig
from datetime import date, timedelta
from functools import cache
from pathlib import Path

PROJECT = "example.com/acme/app"
RULES = 160
TYPES = ("decision", "lesson", "fact", "reference")


@cache
def sentences():
    """From the docstrings and comments of the standard library."""
    library = Path(sysconfig.get_path("stdlib"))
    files = [file for pattern in ("*.py", "[a-r]*/*.py") for file in sorted(library.glob(pattern))]
    docstrings = (text for file in files for text in re.findall(r'"""(.*?)"""', file.read_text(errors="replace"), re.S))
    found = (sentence for text in docstrings for sentence in re.split(r"(?<=\.) ", " ".join(text.split())))
    return sorted({sentence for sentence in found if re.fullmatch(r"[A-Z][\w ,'()-]{40,240}\.", sentence)})


def questions(seed):
    chance = random.Random(f"questions {seed}")
    while True:
        words = chance.choice(sentences()).split()
        yield "how does it " + " ".join(chance.sample(words, min(5, len(words))))


def note(chance, number, count, length):
    """About 12 words for each unit of `length`. A third belong to the project, and a third link to another note."""
    header = {
        "type": chance.choice(TYPES),
        "title": " ".join(chance.choice(sentences()).split()[:8]),
        "created": str(date.today() - timedelta(days=chance.randrange(720))),
        "source": chance.choice(("user", "agent")),
        **({"project": PROJECT} if number % 3 == 0 else {}),
    }
    paragraphs = [" ".join(chance.sample(sentences(), 6)) for _ in range(max(1, length // 6))]
    link = [f"See [[note-{chance.randrange(count):06}]]."] * (number % 3 == 1)
    lines = "".join(f"{key}: {json.dumps(value)}\n" for key, value in header.items())
    return f"---\n{lines}---\n" + "\n\n".join(paragraphs + link) + "\n"


def path_of(number):
    return f"knowledge/batch-{number // 500:03}/note-{number:06}.md"


def write_notes(box, count, length, seed):
    chance = random.Random(seed)
    for number in range(count):
        box.write(path_of(number), note(chance, number, count, length))


def write_rules(box, folder=""):
    for number, sentence in enumerate(random.Random(1).sample(sentences(), RULES)):
        box.note(f"{folder}knowledge/rules/rule-{number}.md", f"Always see that {sentence[:70].lower()}", type="rule")


def write_triggers(box):
    """100 rules, each with one trigger of each kind. `git task5 --force` is stopped."""
    for number, program in enumerate(("git", "npm", "make", "docker", "kubectl") * 20):
        triggers = {
            "on_command": [f"{program} task{number} --force"],
            "on_edit": [f"**/made{number}/*.py" if number % 2 else f"*.kind{number}"],
            "on_text": [f"old_call{number}("],
        }
        box.note(f"knowledge/rule{number}.md", f"# Never do thing {number}", type="rule", **triggers)


def add_history(box, commits, count, length):
    """Each commit rewrites one note."""
    chance, stream = random.Random(2), []
    for step in range(commits):
        number = chance.randrange(count)
        text = note(chance, number, count, length).encode()
        message = f"Amend note {number}\n\nTyl-Action: amend\nTyl-Source: user\nTyl-Machine: desk\n".encode()
        stream.append(
            b"commit refs/heads/main\ncommitter tyl <tyl@localhost> now\ndata %d\n%b\n" % (len(message), message)
        )
        stream.append(b"from refs/heads/main^0\n" if step == 0 else b"")
        stream.append(b"M 100644 inline %b\ndata %d\n%b\n" % (path_of(number).encode(), len(text), text))
    command = ["git", "fast-import", "--quiet", "--date-format=now"]
    subprocess.run(command, input=b"".join(stream), cwd=box.vault, env=box.env, check=True)
    box.git("reset", "-q", "--hard")
