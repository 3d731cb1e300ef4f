"""Before a call: find the notes whose triggers it matches, and stop it once for a rule. The usual "none" is cheap."""

import json
from pathlib import Path

from tyl.guards.triggers import CallMatcher, PlannedCall, Triggers, read_triggers, stopping_triggers
from tyl.host import local_state
from tyl.sessions.payloads import Hook
from tyl.vault.index.listings import kept_listing
from tyl.vault.vault import Caller
from tyl.vault.visits import has_just_arrived
lazy from tyl.drift.findings import elsewhere
lazy from tyl.drift.instruction_pages import CopyState, ImportedCopies
lazy from tyl.guards.catches import AgentContext
lazy from tyl.hooks.context import HookContext, arrival, hold, just_in_time
lazy from tyl.host.files import BusyError
lazy from tyl.primer.by_file import watched_paths
lazy from tyl.primer.lines import Section, detailed, fenced, without_secrets
lazy from tyl.primer.serving import injection, worth_serving
lazy from tyl.recall.warnings import Checked, checked
lazy from tyl.vault.index.freshness import read_index
lazy from tyl.vault.index.queries import Index, injectable
lazy from tyl.vault.jobs import Job, ask
lazy from tyl.vault.shown import Occasion, compacted_at, in_context

MOST_RULES = 4  # in one refusal, which must fit the client's cap
RULE_BYTES = 1000

_STOPPED = "tyl stopped this call before it ran, because it may break a rule that you must follow here:"
_WAY_ON = (
    "Do as the rule says. If the call keeps to the rule after all, or the user has asked for exactly this, "
    "make the same call again and it will go through."
)


def before_call(caller: Caller, hook: Hook, call: PlannedCall) -> HookContext | None:
    """Why the call is stopped, or else the notes to give with it."""
    if given := _guard(caller, hook, call) if call.command or call.edits else None:
        if given.stops or hook.can_answer:
            return given
        hold(caller, hook.event, given)
    elif hook.alone and has_just_arrived(caller, hook.event.subagent):
        return arrival(caller, hook.event)
    elif hook.alone and hook.event.files and watched_paths(caller, [*map(Path, hook.event.files)]):
        return just_in_time(caller, hook.event)
    return None


def _guard(caller: Caller, hook: Hook, call: PlannedCall) -> HookContext | None:
    matcher = CallMatcher(call, str(hook.folder), str(caller.project.root if caller.project else hook.folder))
    try:
        if not (matched := _matched(caller, matcher)):
            return None
        vault, session, subagent = caller.vault, caller.author.session, hook.event.subagent
        context = AgentContext(vault, session, subagent, compacted_at(vault, session, subagent), hook.batch())
        shown, stopped = in_context(vault, session, subagent), {path for path in matched if context.has_stopped(path)}
        for path in stopped:
            if matched[path]:
                context.went_ahead(path)
        news = [path for path, stops in matched.items() if path not in stopped and (stops or path not in shown)]
        checks = read_index(vault, lambda index: _in_force(caller, index, news, matcher), hurried=True) if news else []
    except BusyError:
        ask(caller.vault, Job.INDEX)
        return None
    rules = []
    for check in checks:
        if trigger := matcher.match(stopping_triggers(check.note), check.note.paths):
            # Every one is claimed, also those that there is no room to print, or the repeat would be stopped again.
            context.claim(check.note.path, check.note.name, trigger)
            rules.append(check)
    if rules := rules[:MOST_RULES]:
        (section,) = without_secrets([Section(lines=[detailed(rule, RULE_BYTES) for rule in rules])])
        reason, paths = fenced((_STOPPED, *section.lines, _WAY_ON)), tuple(rule.note.path for rule in rules)
        return HookContext(Occasion.TRIGGER, (reason,), paths, stops=True)
    given = injection(worth_serving(caller, checks), shown) if checks else None
    return HookContext(Occasion.TRIGGER, (given.text,), given.notes) if given and given.text else None


def _matched(caller: Caller, matcher: CallMatcher) -> dict[str, bool]:
    """The path of each note that the call matches, and whether that is by a trigger which stops."""
    listing = kept_listing(caller.vault, caller.vault.state / local_state.TRIGGERS, _listing)
    return {
        path: bool(matcher.match(Triggers(*stopping), paths))
        for path, project, paths, triggers, stopping in json.loads(
            listing or read_index(caller.vault, _listing, hurried=True)
        )
        if matcher.match(Triggers(*triggers), paths)
        and (not project or project in map(str.lower, caller.serving_ids))  # last, since it reads the settings
    }


def _listing(index: Index) -> str:
    return json.dumps(
        [
            (note.path, note.project.lower(), note.paths, read_triggers(note.properties), stopping_triggers(note))
            for note in index.keyed("trigger", "")
        ]
    )


def _in_force(caller: Caller, index: Index, paths: list[str], matcher: CallMatcher) -> list[Checked]:
    """As the files are now. A rule that the client has loaded itself stops a call like any other."""
    scope, copies = injectable(caller), ImportedCopies(caller)
    notes = [
        note
        for note in filter(None, map(index.note, paths))
        if index.admits(scope, note)
        and index.replacement(note, scope) is note
        and matcher.match(read_triggers(note.properties), note.paths)
        and copies.state(note) is not CopyState.OUTDATED
    ]
    return [check for check in checked(caller, index, scope, notes, quick=True) if not elsewhere(check.findings)]
