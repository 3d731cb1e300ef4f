"""The text of the results that both the command line and MCP give."""

from collections.abc import Iterable, Sequence

from tyl.host import clock
from tyl.host.messages import counted, one_line, their_words
from tyl.output.terminal import styled, table
from tyl.vault.notes.note import whose
lazy from tyl.drift.code.code_search import CodeResults
lazy from tyl.guards.catches import CaughtBy
lazy from tyl.recall.answers import Hit, Recalled
lazy from tyl.recall.listing import WholeNote
lazy from tyl.recall.wandering import Wandered
lazy from tyl.remember.saving import Saved
lazy from tyl.sessions.past_work import PastSession, PastWork

_DONE = {"created": "Saved", "updated": "Updated", "unchanged": "Already known:", "proposed": "Proposed"}


def recalled_text(recalled: Recalled) -> str:
    if not recalled.results:
        return "No confident results, and no weak ones."
    heading = [] if recalled.confident else ["No confident results. This is the nearest:"]
    whole = [hit for hit in recalled.results if hit.confident] or recalled.results[:1]
    weaker = [_weak_text(hit) for hit in recalled.results if hit not in whole]
    return "\n\n".join([*heading, *map(hit_text, whole), *(["\n".join(["Weaker:", *weaker])] if weaker else [])])


def past_work_text(work: PastWork) -> str:
    if not work.results and not work.sessions:
        return "No notes or sessions fit; try an earlier day or other words."
    parts = [recalled_text(Recalled(any(hit.confident for hit in work.results), work.results))] if work.results else []
    parts += ["Sessions, as they were captured:", *map(_session_text, work.sessions)] if work.sessions else []
    return "\n\n".join(parts)


def _session_text(session: PastSession) -> str:
    doubt = "" if session.confident else "a weak match"
    about = filter(None, (session.day, session.client, session.project, session.branch, session.id, doubt))
    snippet = one_line(session.snippet)
    is_said = snippet.strip("…") in f"{session.prompt} {session.reply}"
    said = {"Asked": session.prompt, "Matched": "" if is_said else snippet, "Replied": session.reply}
    lines = [f"  {label}: {text}" for label, text in said.items() if text]
    return "\n".join([styled(one_line(" · ".join(about)), "bold"), *lines])


def hit_text(hit: Hit) -> str:
    about = (
        hit.name,
        hit.type,
        hit.project,
        f"from {whose(hit.source, hit.author)}",
        f"{hit.created} ({clock.age(hit.created)})",
    )
    lines = [styled(one_line(hit.title), "bold"), "  " + styled(" · ".join(part for part in about if part), "dim")]
    if (snippet := one_line(hit.snippet)).rstrip(".") not in (one_line(hit.title), ""):
        lines.append(f"  {snippet}")
    return "\n".join([*lines, *_remarks(hit, "  ")])


def _weak_text(hit: Hit) -> str:
    return "\n".join([f"  {one_line(hit.title)}  {styled(hit.name, 'dim')}", *_remarks(hit, "    ")])


def _remarks(hit: Hit, indent: str) -> list[str]:
    factors = ", ".join(f"{name} {value:g}" for name, value in hit.explain.items())
    lines = [indent + their_words(hit.quote, hit.author or "")] if hit.quote else []
    lines += [f"{indent}score {hit.score}: {factors}"] if factors else []
    return [*lines, *_warnings(hit.warnings, indent)]


def wandered_text(wandered: Wandered) -> str:
    if not wandered.results:
        return "There are too few related notes to wander to; `tyl remember` adds more."
    return f"By way of {' → '.join(wandered.via)}:\n\n{hit_text(wandered.results[0])}"


def shown_text(shown: WholeNote) -> str:
    fields = {
        key: value
        for key, value in shown.fields().items()
        if key not in ("name", "title", "body", "warnings") and value
    }
    width = max(map(len, fields))
    listed = {
        key: ", ".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        for key, value in fields.items()
    }
    header = [styled(f"{key:{width}}  {one_line(value)}", "dim") for key, value in listed.items()]
    body = [shown.note.body, their_words(shown.note.shown_quote, shown.note.author)]
    return "\n".join([styled(shown.note.title, "bold"), *header, *_warnings(shown.warnings), "", *body]).rstrip()


def saved_text(saved: Saved) -> str:
    lines = [
        f"{_DONE[saved.action]} {styled(saved.name, 'bold')} ({saved.type}, for {saved.project or 'all projects'})",
        *(f"It replaces {old.name}: {one_line(old.title)}" for old in saved.replaced),
        *saved.notices,
    ]
    lines += redacted_text(saved.redacted)
    if saved.similar:
        lines.append("Similar notes; if this one replaces one of them, save it again and supersede that one:")
        lines += [f"  {similar.name}  {one_line(similar.title)}" for similar in saved.similar]
    return "\n".join(lines)


def redacted_text(kinds: tuple[str, ...]) -> list[str]:
    return [styled(f"Redacted {counted(len(kinds), 'kind')} of secret: {', '.join(kinds)}.", "yellow")] if kinds else []


def _warnings(warnings: Iterable[str], indent: str = "") -> list[str]:
    return [indent + styled(f"Warning: {warning}", "yellow") for warning in warnings]


def code_text(found: CodeResults) -> str:
    return table((f"{hit.path}:{hit.line}", hit.symbol) for hit in found.results) or "No results."


def caught_text(caught: Sequence[CaughtBy], most: int | None = None) -> str:
    """A heading, and a line for each rule. Empty if none has stopped a call."""
    if not caught:
        return ""
    rows = [
        (f"stopped {each.stopped}", f"went ahead {each.went_ahead}", one_line(each.title, 70)) for each in caught[:most]
    ]
    stopped, went_ahead = sum(each.stopped for each in caught), sum(each.went_ahead for each in caught)
    heading = f"Rules stopped {counted(stopped, 'call')}, and the agent went ahead with {went_ahead or 'none'}:"
    more = [f"and {counted(len(caught) - len(rows), 'more rule')}; --json has all"] * (len(caught) > len(rows))
    return "\n  ".join([heading, *table(rows).splitlines(), *more])
