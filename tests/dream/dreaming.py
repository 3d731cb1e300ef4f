"""Plant notes, and script a model that answers a dream's questions by what it is shown."""

import re
from contextlib import contextmanager
from datetime import date, timedelta

from tests.harness.mock_model import Answer, serving, text_of
from tyl.dream.phases import DreamOptions, dream
from tyl.review.deciding import accept, find_proposals, reject

APP = "example.com/acme/app"
NO_INSIGHT = {"connected": False, "quote_a": "", "quote_b": "", "insight": ""}


def ago(days):
    return (date.today() - timedelta(days)).isoformat()


def plant(box, name, body, days=1, folder="knowledge", **properties):
    """An agent's fact, unless the properties say otherwise."""
    header = {"type": "fact", "title": body.rstrip(".")[:80], "source": "agent", "created": ago(days)} | properties
    return box.note(f"{folder}/{name}.md", body, **header)


def plant_session(box, name, body, days=1, **properties):
    return plant(box, name, body, days, "journal/sessions", **{"type": "session", "project": APP} | properties)


def plant_heard(box, name, body, quote, days=1):
    """A model's wording of what the user said."""
    return plant(box, name, body, days, type="rule", source="user", quote=quote)


def dreamt(box, **options):
    return dream(box.caller(), DreamOptions(**options))


def kinds(result):
    return sorted(proposal.kind for proposal in result.proposals)


def pending(box):
    return find_proposals(box.caller().vault, None)


def accept_all(box):
    return accept(box.caller(), pending(box))


def reject_all(box):
    return reject(box.caller(), pending(box))


def changed_outside_journal(box, since):
    return sorted(path for path in box.git("diff", "--name-only", since).split() if not path.startswith("journal/"))


def blocks(request):
    """Each label in the prompt, with the text under it."""
    found = re.findall(r"(?m)^([A-Z][\w ]*):\n((?:  .*\n?)+)", text_of(request["messages"]))
    return {label: " ".join(text.split()) for label, text in found}


def verdict(name, first, second, *, merged="", quotes=None):
    """For the pair whose notes hold these two texts. `replaces` means that the first replaces the second."""

    def judge(a, b):
        for order, (one, other) in ((1, (a, b)), (-1, (b, a))):
            if first in one and second in other:
                said = {1: "a-replaces-b", -1: "b-replaces-a"}[order] if name == "replaces" else name
                quote_a, quote_b = (quotes or (first, second))[::order]
                return {"verdict": said, "quote_a": quote_a, "quote_b": quote_b, "reason": "Why.", "merged": merged}
        return None

    return judge


def finding(text, *quotes, type="lesson"):
    """Each quote is attributed to the session that holds it, or else to the first."""

    def find(shown):
        sessions = [label for label in shown if label.startswith("SESSION")]
        labels = [next((label for label in sessions if quote in shown[label]), "SESSION s1") for quote in quotes]
        cited = [{"session": label.split()[1], "quote": quote} for label, quote in zip(labels, quotes, strict=True)]
        return {"quotes": cited, "text": text, "type": type}

    return find


def insight(text, first, second):
    def connect(a, b):
        quote_a, quote_b = (first, second) if first in a or second in b else (second, first)
        return {"connected": True, "quote_a": quote_a, "quote_b": quote_b, "insight": text}

    return connect


def scripted(verdicts=(), findings=(), connect=None, triggers=()):
    def reply(request):
        shown = blocks(request)
        if "NOTE A" in shown:
            return Answer(connect(shown["NOTE A"], shown["NOTE B"]) if connect else NO_INSIGHT)
        if "RULE 1" in shown:
            empty = {"on_command": [], "on_edit": [], "on_text": [], "paths": []}
            named = ((label, given) for label in shown for text, given in triggers if text in shown[label])
            return Answer({"rules": [empty | given | {"rule": int(label.split()[1])} for label, given in named]})
        if "SESSION s1" in shown:
            return Answer({"findings": [find(shown) for find in findings]})
        pairs = {n: (shown[f"PAIR {n} NOTE A"], shown[f"PAIR {n} NOTE B"]) for n in range(1, len(shown) // 2 + 1)}
        judged = ((number, judge(*notes)) for number, notes in pairs.items() for judge in verdicts)
        return Answer({"verdicts": [{"pair": number, **found} for number, found in judged if found]})

    return reply


@contextmanager
def model(box, *first, **script):
    """The real SDK against the mock. `first` are replies that come before the script's."""
    with serving(box, first, scripted(**script)) as requests:
        box.env["TYL_LLM"] = "anthropic"
        yield requests
        box.env["TYL_LLM"] = "none"
