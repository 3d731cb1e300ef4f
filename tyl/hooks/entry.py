"""`tyl hook`. Whatever happens, it exits 0 with valid output or none."""

import json
import os
import sys
from collections.abc import Callable
from functools import partial
lazy import signal

from tyl.host.errors import TylError
lazy from tyl.clients.known import CLIENTS
lazy from tyl.hooks import capture
lazy from tyl.hooks.context import HookContext, account, choose
lazy from tyl.hooks.guarding import before_call
lazy from tyl.hooks.later_instructions import with_later_instructions
lazy from tyl.hooks.shell_writes import follow_shell
lazy from tyl.host import failures, local_state
lazy from tyl.remember.news import take_news
lazy from tyl.sessions.payloads import Hook, Payload
lazy from tyl.vault.events import SHELL, EventKind
lazy from tyl.vault.vault import Author, Caller
lazy from tyl.worker.start import start_if_asked

INPUT_LIMIT = 64 << 20  # bytes


def main(argv: list[str]) -> None:
    """`argv` is what follows `hook`."""
    _guarded(partial(_run, argv))


def _run(argv: list[str]) -> None:
    if background := "--background" in argv:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # Claude Code sends it on leaving, and kills 1.5 seconds later
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(INPUT_LIMIT + 1)
    if len(data) > INPUT_LIMIT:
        while sys.stdin.buffer.read(1 << 20):  # or the client would report a broken pipe
            pass
    handle(data, _part(argv), _print, background=background)


def _part(argv: list[str]) -> int:
    """Not with argparse, which is slow to import and exits 2, and that status blocks the user's prompt."""
    number = "=".join(argv).partition("--part=")[2].partition("=")[0]
    return max(int(number), 1) if number.isdecimal() else 1


def _print(answer: str) -> None:
    print(answer, flush=True)


def handle(data: bytes, part: int, reply: Callable[[str], None], *, background: bool = False) -> None:
    """Capture, answer and follow up. One of these failing does not stop the others, and never stops a call."""
    if os.environ.get("TYL_OFF", "") not in ("", "0") or not data or data.isspace():
        return
    payload = Payload(_parsed(data))
    client = next((client for client in CLIENTS if client.recognises(payload)), None)
    if client is None or (hook := client.read_hook(payload)) is None or (background and hook.awaited):
        return
    author = capture.author(client.NAME, hook)
    caller = _guarded(partial(capture.find_listening_caller, author, hook, part))
    told = _capture(caller, author, hook) if part == 1 else ""
    # Cursor runs Claude Code's hooks beside its own, and waits for whichever comes first.
    listener = caller if not background or hook.key else None
    given = _choose(listener, hook, part) if listener and not told else None
    text, greeting = ("".join(given.parts[part - 1 : part]), given.greeting) if given else (told, "")
    stops = given and given.stops
    if listener and part == 1 and not (greeting or stops):
        greeting = _guarded(partial(_news, listener, hook)) or ""
    if not caller and part == 1 and not told:
        text = greeting = _guarded(partial(capture.missing_vault, author, hook)) or ""
    if answer := client.refuse(payload, text) if stops else client.answer(payload, text, greeting):
        reply(json.dumps(answer))
    if caller and part == 1 and (given or not hook.call):
        _guarded(partial(account, caller, hook.event, given))
        _guarded(partial(capture.follow_up, caller, hook.event))
    if caller and part == 1 and (caller.vault.state / local_state.WAKE).exists():  # else its import is saved
        start_if_asked(caller.vault)


def _capture(caller: Caller | None, author: Author, hook: Hook) -> str:
    """Returns what to tell the agent of a note that it edited."""
    event, told = hook.event, None
    if caller and not hook.call:  # a call may never run, so only its start is noted below
        _guarded(partial(capture.record, caller, hook))
    if event.changed:
        told = _guarded(partial(capture.record_vault_edits, author, hook))
    elif event.tool == SHELL or event.kind is EventKind.PROMPT:
        told = _guarded(partial(follow_shell, author, hook))
    return told if told and not hook.call else ""


def _choose(caller: Caller, hook: Hook, part: int) -> HookContext | None:
    given = _guarded(lambda: before_call(caller, hook, hook.call) if hook.call else choose(caller, hook, part))
    if not _has_last_word(hook):
        return given
    return _guarded(partial(with_later_instructions, caller, hook, given)) or given


def _has_last_word(hook: Hook) -> bool:
    """Instructions and news are left to the hook after a call, where the agent waits for that one too."""
    return hook.alone or not hook.call


def _news(caller: Caller, hook: Hook) -> str:
    """For the user, as soon as a rule is learned: around the call that saved it, or else with their next prompt."""
    event = hook.event
    is_read = hook.can_answer and _has_last_word(hook) and not (event.subagent or event.scripted)
    if event.kind not in (EventKind.PROMPT, EventKind.TOOL) or not is_read:
        return ""
    told = take_news(caller, own_session=event.kind is EventKind.TOOL)
    return f"tyl · {told}" if told else ""


def _parsed(data: bytes) -> object:
    if len(data) > INPUT_LIMIT:
        raise TylError(f"A hook was sent more than {INPUT_LIMIT >> 20} MB, so that one event was not captured.")
    try:
        return json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except ValueError, RecursionError:
        raise TylError("A hook was sent something that is not JSON; run `tyl doctor` if this recurs.") from None


def _guarded[Result](step: Callable[[], Result]) -> Result | None:
    try:
        return step()
    except Exception as error:  # noqa: BLE001
        failures.record("hook", error)
        return None
