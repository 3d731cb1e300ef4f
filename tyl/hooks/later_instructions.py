"""After the primer: nested instruction files, and lines that have since been found stale. The usual "none" is cheap."""

import os
from pathlib import Path

from tyl.sessions.payloads import Hook
from tyl.vault.events import EventKind, read_events
from tyl.vault.vault import Caller
lazy from tyl.drift.instruction_files import RULE_FOLDERS, files_in, folders_down_to
lazy from tyl.drift.kept_findings import wait_for_check
lazy from tyl.hooks.context import HookContext
lazy from tyl.primer.in_place import on_the_way
lazy from tyl.vault.shown import Occasion, in_context

_OCCASIONS = {EventKind.PROMPT: "prompt", EventKind.TOOL: "file", EventKind.FAILURE: "file"}


def with_later_instructions(caller: Caller, hook: Hook, given: HookContext | None) -> HookContext | None:
    event, project = hook.event, caller.project
    if not project or not hook.can_answer or event.kind not in _OCCASIONS or (given and given.stops):
        return given
    if not _may_have_news(project.root, hook):
        return given
    if event.kind is EventKind.PROMPT and event.scripted and project.in_git and _is_first_prompt(caller):
        wait_for_check(caller.vault, project.root)  # no person waits, and there may be no other prompt
    so_far = given or HookContext(Occasion(_OCCASIONS[event.kind]), (), ())
    shown = {*in_context(caller.vault, caller.author.session, event.subagent), *so_far.notes}
    parts, keys = on_the_way(caller, hook.start, event.files, "".join(so_far.parts), shown)
    return so_far._replace(parts=parts, notes=(*so_far.notes, *keys)) if keys else given


def _is_first_prompt(caller: Caller) -> bool:
    return sum(event.kind is EventKind.PROMPT for event in read_events(caller.vault, caller.author.session)) == 1


def _may_have_news(root: Path, hook: Hook) -> bool:
    if hook.event.kind is EventKind.PROMPT or not hook.start.is_relative_to(root):
        return bool(files_in(root, "")) or bool(hook.event.files) or hook.start != root
    paths = [Path(file).relative_to(root).as_posix() for file in hook.event.files if Path(file).is_relative_to(root)]
    if not paths:
        return False
    has_rules = any(os.path.isdir(root / name) for name in RULE_FOLDERS)
    return has_rules or any(files_in(root, folder) for folder in folders_down_to(paths)[1:])
