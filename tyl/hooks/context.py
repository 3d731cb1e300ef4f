"""Choose the notes that a hook gives to the agent, and keep account of them."""

import json
from pathlib import Path

from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.sessions.payloads import Hook
from tyl.vault.events import Event, EventKind
from tyl.vault.session_folders import HELD_FILE, make_session_folder, session_folder
from tyl.vault.shared_notes import LIMITS
from tyl.vault.vault import Caller, default_root
from tyl.vault.visits import has_just_arrived
lazy from tyl.primer.by_file import for_files, watched_paths
lazy from tyl.primer.in_place import with_instructions
lazy from tyl.primer.just_in_time import for_failure, for_prompt
lazy from tyl.primer.session_start import PART_BYTES, build_primer, greeted, project_rules, subagent_rules
lazy from tyl.vault.index.freshness import peek_index
lazy from tyl.vault.lookalikes import question
lazy from tyl.vault.new_owners import check_hold
lazy from tyl.vault.shown import Occasion, in_context, primed_at, record_shown
lazy from tyl.vault.working_tree import look_ahead

_REPLAYED = ("resume", "fork")  # the client itself gives the model the earlier primer again
_OVER_LIMIT = f"Some of the team's notes are missing: {LIMITS}. Delete those that are no longer needed."


class HookContext(NamedTuple):
    occasion: Occasion
    parts: tuple[str, ...]  # one for each hook that the client runs for this event
    notes: tuple[str, ...]
    greeting: str = ""  # for the user
    withdrawn: tuple[str, ...] = ()
    stops: bool = False  # whether it is the reason for refusing a call
    named: tuple[str, ...] = ()


def choose(caller: Caller, hook: Hook, part: int) -> HookContext | None:
    event = hook.event
    if event.kind is EventKind.START:
        return None if event.text in _REPLAYED or not hook.can_answer else _primer(caller, event, part, hook.start)
    if event.kind not in (EventKind.PROMPT, EventKind.TOOL, EventKind.FAILURE):
        return None
    if hook.primer_lost_at is not None and not event.subagent and (late := _late_primer(caller, hook)):
        return late
    if not hook.can_answer:
        hold(caller, event, just_in_time(caller, event))
        return None
    # One or the other, so that the answer stays under the client's cap; a file's notes then come at its next use.
    if held := _take_held(caller):
        return held
    return arrival(caller, event) if has_just_arrived(caller, event.subagent) else just_in_time(caller, event)


def account(caller: Caller, event: Event, given: HookContext | None) -> None:
    vault, session = caller.vault, caller.author.session
    if event.kind is EventKind.COMPACTION or (event.kind is EventKind.START and event.text in ("compact", "clear")):
        record_shown(vault, session, Occasion.COMPACTION, subagent=event.subagent)
    if given:
        record_shown(vault, session, given.occasion, given.notes, "".join(given.parts), event.subagent)
    if given and given.named:
        record_shown(vault, session, Occasion.NAMED, given.named, subagent=event.subagent)
    if given and given.withdrawn:
        record_shown(vault, session, Occasion.WITHDRAWN, given.withdrawn, subagent=event.subagent)


def _primer(caller: Caller, event: Event, part: int, start: Path) -> HookContext:
    look_ahead(caller.vault)
    compacted = event.text == "compact"
    only_rules = event.subagent or caller.vault.is_stand_in
    primer = subagent_rules(caller) if only_rules else build_primer(caller, after_compaction=compacted)
    primer = with_instructions(caller, primer, start)
    # The greeting tells its news only once, so not where no person would see it.
    if part == 1 and not (event.scripted or event.subagent or compacted):
        primer = greeted(caller, primer, *_about_the_project(caller))
    given = HookContext(Occasion.PRIMER, primer.parts, primer.notes, primer.greeting)
    return _with_limit(caller, given) if part == 1 else given


def _with_limit(caller: Caller, given: HookContext) -> HookContext:
    """Notes that were not read must not look like notes that are not there."""
    if not (caller.vault.shared and caller.vault.shared.files().is_over_limit):
        return given
    first, *others = given.parts or ("",)
    greeting = given.greeting and f"{given.greeting} · {_OVER_LIMIT}"
    return given._replace(parts=(f"{first}\n{_OVER_LIMIT}".lstrip(), *others), greeting=greeting)


def _late_primer(caller: Caller, hook: Hook) -> HookContext | None:
    """Before a prompt's own notes, if the agent never had the primer or has lost it."""
    vault, session = caller.vault, caller.author.session
    if (primed := primed_at(vault, session)) > (hook.primer_lost_at or 0):
        return None
    record_shown(vault, session, Occasion.COMPACTION)
    primer = _primer(caller, hook.event._replace(text="compact" if primed else "startup"), 1, hook.start)
    more = just_in_time(caller, hook.event, primer.notes) or HookContext(Occasion.PROMPT, (), ())
    text = "\n".join((*primer.parts, *more.parts))
    return primer._replace(parts=(text,), notes=(*primer.notes, *more.notes), named=more.named)


def _about_the_project(caller: Caller) -> list[str]:
    """What the user has to decide."""
    if not (project := caller.project):
        return []
    if caller.vault.is_stand_in:
        return [f"there is no vault at {default_root()}, so only the team's notes are served (`tyl init` makes one)"]
    asked = peek_index(caller.vault, lambda index: question(index, project)) if project.in_git else ""
    return list(filter(None, (check_hold(caller.vault, project), asked)))


def arrival(caller: Caller, event: Event) -> HookContext:
    """The rules of a project that the agent has just come to, and the event's own notes if there is room."""
    shown = in_context(caller.vault, caller.author.session, event.subagent)
    rules = project_rules(caller, shown)
    text, notes = "".join(rules.parts), rules.notes
    more = just_in_time(caller, event, notes)
    if more and len((both := "\n".join((*rules.parts, *more.parts))).encode(errors="replace")) <= PART_BYTES:
        text, notes = both, (*notes, *more.notes)
    told = [] if event.scripted or event.subagent else _about_the_project(caller)
    return _with_limit(caller, HookContext(Occasion.FILE, (text,), notes, " · ".join(("tyl", *told)) if told else ""))


def just_in_time(caller: Caller, event: Event, given: tuple[str, ...] = ()) -> HookContext | None:
    files = [Path(file) for file in event.files]
    if event.kind is EventKind.TOOL and not (files and watched_paths(caller, files)):
        return None
    shown = {*in_context(caller.vault, caller.author.session, event.subagent), *given}
    if event.kind is not EventKind.TOOL:
        if event.kind is EventKind.PROMPT:
            named = in_context(caller.vault, caller.author.session, event.subagent, named=True)
            occasion, found = Occasion.PROMPT, for_prompt(caller, event.text, shown, named)
        else:
            occasion, found = Occasion.FAILURE, for_failure(caller, event.output, shown)
        if found.text:
            return HookContext(occasion, (found.text,), found.notes, withdrawn=found.withdrawn, named=found.named)
    if files and (about := for_files(caller, files, shown)) and about.text:
        return HookContext(Occasion.FILE, (about.text,), about.notes)
    return None


def hold(caller: Caller, event: Event, given: HookContext | None) -> None:
    """Keep this event's notes for the next hook that can answer. A new prompt drops what was never handed over."""
    held = make_session_folder(caller.vault, caller.author.session) / HELD_FILE
    if given:
        write_atomic(held, json.dumps(given), durable=False, mode=0o600)
    elif event.kind is EventKind.PROMPT:
        held.unlink(missing_ok=True)


def _take_held(caller: Caller) -> HookContext | None:
    held = session_folder(caller.vault, caller.author.session) / HELD_FILE
    try:
        content = held.read_bytes()
        held.unlink()  # of several hooks at once, one succeeds
    except FileNotFoundError:
        return None
    held_over = HookContext(*json.loads(content))
    return held_over._replace(occasion=Occasion(held_over.occasion))
