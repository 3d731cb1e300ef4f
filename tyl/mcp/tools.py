"""What each tool does: one call downwards, with the result as the command line gives it."""

from collections.abc import Callable, Mapping
lazy from typing import Any

from tyl.guards.triggers import read_triggers
from tyl.host.errors import UsageError
from tyl.host.messages import counted
from tyl.mind.memos import Priority, list_memos, read_memo, send_memo
from tyl.output import reports
from tyl.output.memo_reports import listed_report, opened_report
from tyl.output.terminal import Report
from tyl.recall.answers import Filters, recall, since_day
from tyl.recall.listing import show
from tyl.recall.wandering import wander
from tyl.remember.curating import forget, forgotten_text
from tyl.remember.draft import Draft
from tyl.remember.saving import save_draft
from tyl.vault.notes.note import Evidence
from tyl.vault.vault import Caller
lazy from tyl.drift.code.code_search import search_code
lazy from tyl.health.overview import status
lazy from tyl.health.problems import lint
lazy from tyl.health.reindex import reindex
lazy from tyl.sessions.checkpoints import checkpoint
lazy from tyl.sessions.past_work import recall_work

Arguments = Mapping[str, Any]
PROBLEMS_SHOWN = 20
MEMOS_SHOWN = 30


def _recall(caller: Caller, given: Arguments) -> Report:
    types, tags, federations = ([given[name]] if given.get(name) else [] for name in ("type", "tag", "federation"))
    since = since_day(given["since"]) if given.get("since") else ""
    query, filters = given.get("query", ""), Filters(types, tags, given.get("project", ""), federations, since)
    asked = (caller, query, int(given.get("limit", 5)), filters)
    if since or given.get("sessions"):
        work = recall_work(*asked)
        return Report(work, reports.past_work_text(work))
    if "query" not in given:
        raise UsageError("recall: give `query`, or `since` for the latest sessions and notes.")
    recalled = recall(*asked)
    return Report(recalled, reports.recalled_text(recalled))


def _show(caller: Caller, given: Arguments) -> Report:
    shown = show(caller, given["note"])
    return Report(shown.fields(), reports.shown_text(shown))


def _remember(caller: Caller, given: Arguments) -> Report:
    same = {
        name: given[name] for name in ("text", "type", "title", "tags", "paths", "quote", "amends") if name in given
    }
    evidence = Evidence(given["evidence"]) if "evidence" in given else None
    named = given.get("supersedes") or []
    supersedes = [named] if isinstance(named, str) else named
    draft = Draft(**same, evidence=evidence, everywhere=given.get("global", False), supersedes=supersedes)
    saved = save_draft(caller, draft._replace(triggers=read_triggers(given)))
    return Report(saved, reports.saved_text(saved))


def _forget(caller: Caller, given: Arguments) -> Report:
    gone = forget(caller, given["note"], given.get("quote", ""))
    return Report(gone, forgotten_text(gone.name, gone))


def _code(caller: Caller, given: Arguments) -> Report:
    found = search_code(caller, given["query"], int(given.get("limit", 10)))
    return Report(found, reports.code_text(found))


def _memos(caller: Caller, given: Arguments) -> Report:
    if given.get("action") == "send" or ("action" not in given and "subject" in given):
        priority = Priority(given["priority"]) if "priority" in given else None
        subject, body, type, to = (given.get(name, "") for name in ("subject", "body", "type", "to"))
        saved = send_memo(caller, subject, body, type, priority, to)
        return Report(saved, reports.saved_text(saved))
    if given.get("action") == "read" or ("action" not in given and "memo" in given):
        if not (wanted := given.get("memo") or given.get("subject")):
            raise UsageError("memos: read needs `memo`; the list has their names.")
        return opened_report(read_memo(caller, wanted))
    return listed_report(list_memos(caller)[:MEMOS_SHOWN])


def _wander(caller: Caller, given: Arguments) -> Report:
    wandered = wander(caller, given.get("query", ""))
    return Report(wandered, reports.wandered_text(wandered))


def _checkpoint(caller: Caller, given: Arguments) -> Report:
    return Report(checkpoint(caller, given.get("text", "")), "Recorded.")


def _health(caller: Caller, given: Arguments) -> Report:
    found, problems = status(caller), lint(caller)
    text = f"{counted(found.notes, 'note')}, {counted(len(problems), 'problem')}."
    return Report(
        {"status": found, "problems": problems[:PROBLEMS_SHOWN]},
        "\n".join([text, *map(str, problems[:PROBLEMS_SHOWN])]),
    )


def _reindex(caller: Caller, given: Arguments) -> Report:
    indexed = reindex(caller, rebuild=True)
    return Report(indexed, str(indexed))


TOOLS: dict[str, Callable[[Caller, Arguments], Report]] = {
    "recall": _recall,
    "show": _show,
    "remember": _remember,
    "forget": _forget,
    "code": _code,
    "memos": _memos,
    "wander": _wander,
    "checkpoint": _checkpoint,
    "health": _health,
    "reindex": _reindex,
}
