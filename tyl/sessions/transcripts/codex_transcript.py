"""Codex's transcripts."""

import re
from collections.abc import Iterator
from pathlib import Path

from tyl.sessions.payloads import Payload, absolute, patch_event, tool_event
from tyl.sessions.transcripts.transcript import Reader, parts, prompt, records, texts
from tyl.vault.events import SHELL, Event, EventKind

_QUESTION_TOOL = "request_user_input"
_LATER_QUESTION_TOOL = "request_user_input_async"  # answered in a later message
_SHELLS = ("shell", "shell_command", "exec_command")
# The client's own fixed wording.
_NOTICES = ("<hook_prompt", "<subagent_notification", "<heartbeat")
_PLANS = ("A previous agent produced the plan below", "PLEASE IMPLEMENT THIS PLAN:")
_PLAN_ACCEPTED = "Implement the plan."
_EDITOR_CONTEXT, _REQUEST = "# Context from my IDE setup:", "## My request for Codex:"
_REPLIES = "<send_user_message_question_reply>"
_NOTE = "user_note: "


class CodexReader(Reader):
    client = "codex"

    def __init__(self) -> None:
        super().__init__()
        self._is_scripted = False
        self._answer = ""  # the agent's latest message; older versions do not record the end of a turn
        self._options: dict[str, list[object]] = {}  # of the questions that are answered later
        self._reported: set[str] = set()  # calls, which some versions record both as an event and as a result

    def _events(self, line: Payload) -> Iterator[Event]:
        item = Payload(line.get("payload"))
        match line.text("type"):
            case "session_meta" if not self.folder:  # a fork goes on with its parent's
                self._start(item)
            case "event_msg":
                yield from self._happened(Payload(item.get("item")) if item.text("type") == "item_completed" else item)
            case "response_item" if item.text("type") in ("function_call", "custom_tool_call"):
                self.calls[item.text("call_id")] = item
            case "response_item" if call := self.calls.pop(item.text("call_id"), None):
                yield from self._outcome(call, "\n".join(texts(item.get("output"))))

    def _start(self, header: Payload) -> None:
        self.folder, self.branch = header.text("cwd"), header.text("git", "branch")
        self._is_scripted = is_scripted(header)
        if not isinstance(header.get("source"), dict) and header.text("thread_source") != "subagent":
            self.session = header.text("session_id") or header.text("id")

    def _happened(self, item: Payload) -> Iterator[Event]:
        call = item.text("call_id") or item.text("id")
        match item.text("type"), item.get("changes"):
            case "UserMessage" | "user_message", _:
                yield from self._held_back()
                for event in prompts(item.text("message") or "\n".join(texts(item.get("content")))):
                    self.lacks_earlier_lines |= bool(event.tool) and event.output not in self._options
                    is_picked = event.text in self._options.get(event.output, ())
                    yield event._replace(scripted=event.scripted or is_picked or self._is_scripted)
            case "agent_message", _:
                self._answer = item.text("message")
            case "task_complete", _:
                self._answer = item.text("last_agent_message")
                yield from self._held_back()
            case "CommandExecution" | "exec_command_end", _ if self._is_new(call):
                yield self._command(item.get("command"), item.text("aggregated_output"), item.get("exit_code"))
            case "FileChange", dict(changes) if item.text("status") == "completed" and self._is_new(call):
                files = absolute(list(changes), Path(self.folder))
                yield Event(EventKind.TOOL, tool="apply_patch", files=files, changed=True)

    def _outcome(self, call: Payload, output: str) -> Iterator[Event]:
        tool, given, result = call.text("name"), _parsed(call.text("arguments")), _parsed(output)
        if tool == _QUESTION_TOOL:
            yield from _answers(given, result)
        elif tool == _LATER_QUESTION_TOOL:
            for question in parts(given.get("questions")):
                options = question.get("options")
                self._options[question.text("title")] = options if isinstance(options, list) else []
        elif tool in (*_SHELLS, "apply_patch") and self._is_new(call.text("call_id")):
            stated = re.search(r"^(?:Exit code:|Process exited with code) (-?\d+)$", output[:200], re.MULTILINE)
            status = int(stated[1]) if stated else result.get("metadata", "exit_code")
            output = result.text("output") if result.get("metadata") else output
            if tool in _SHELLS:
                yield self._command(given.get("command") or given.get("cmd"), output, status)
            elif status == 0:
                yield patch_event(call.text("input") or given.text("input"), Path(self.folder))

    def _command(self, command: object, output: str, status: object) -> Event:
        if isinstance(command, list):
            command = " ".join(map(str, command[2:] if command[1:2] in (["-lc"], ["-c"], ["-Command"]) else command))
        if isinstance(command, str) and command.startswith("apply_patch") and not status:
            return patch_event(command, Path(self.folder))
        given = Payload({"tool_input": {"command": command}})
        return tool_event(given, SHELL, output, Path(self.folder), failed=bool(status))

    def _is_new(self, call: str) -> bool:
        is_new = not call or call not in self._reported
        self._reported.add(call)
        return is_new

    def _held_back(self) -> Iterator[Event]:
        answer, self._answer = self._answer, ""
        if answer:
            yield Event(EventKind.STOP, answer)


def is_scripted(header: Payload) -> bool:
    return header.text("source") in ("exec", "mcp")


def prompts(text: str) -> list[Event]:
    """A message in the user's place, without what an editor put before it or the questions that it answers."""
    if text.lstrip().startswith(_EDITOR_CONTEXT):
        text = text.rpartition(_REQUEST)[2].strip()
    if text.startswith(_NOTICES + _PLANS) or text == _PLAN_ACCEPTED:
        return [Event(EventKind.PROMPT, text, scripted=True)]
    if not text.startswith(_REPLIES):
        return [prompt(text)]
    listed = text.removeprefix(_REPLIES).rpartition("</")[0]
    replies = parts(_parsed(f'{{"replies": {listed}}}').get("replies"))
    events = [
        Event(EventKind.PROMPT, each.text("answer"), _LATER_QUESTION_TOOL, each.text("question")) for each in replies
    ]
    return events or [Event(EventKind.PROMPT, text, scripted=True)]


def _answers(given: Payload, result: Payload) -> Iterator[Event]:
    """To the agent's questions. The client marks what was typed; the rest are options that the user only picked."""
    for question in parts(given.get("questions")):
        found = result.get("answers", question.text("id"), "answers")
        for text in map(str, found if isinstance(found, list) else ()):
            said, is_typed = text.removeprefix(_NOTE), text.startswith(_NOTE)
            is_option = any(option.text("label") == text for option in parts(question.get("options")))
            yield Event(
                EventKind.PROMPT, said, _QUESTION_TOOL, question.text("question"), scripted=is_option or not is_typed
            )


def _parsed(text: str) -> Payload:
    return next(records(text.encode(errors="replace")), Payload(None))
