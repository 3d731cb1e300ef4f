"""Claude Code's transcripts, and which of the messages filed under the user's name the user typed."""

import re
from collections.abc import Iterator
from pathlib import Path

from tyl.sessions.payloads import Payload, tool_event, words
from tyl.sessions.transcripts.transcript import Reader, parts, prompt, texts
from tyl.vault.events import Event, EventKind

QUESTION_TOOL = "AskUserQuestion"
_READ = ("user", "assistant", "progress", "queue-operation", "attachment")
_SCHEDULING_TOOLS = ("CronCreate", "ScheduleWakeup")

# The client's own fixed wording. Older versions mark these messages in no other way.
_NOISE = ("<local-command-", "<bash-", "<ide_", "[Request interrupted")
_NOTICES = (
    "<task-notification", "<agent-notification", "<bash-notification", "<teammate-message", "<user-prompt-submit-hook",
    "Stop hook feedback:", "Operation stopped by hook:", '{"task_id":', "<<autonomous-loop",
)  # fmt: skip
_REMINDER = "<system-reminder"
_NOT_TYPED = (*_NOISE, *_NOTICES, _REMINDER)
_PLAN = "Implement the following plan:\n"
_PLAN_FEEDBACK = "\n\nUser feedback on this plan: "
_REFUSED = "The user doesn't want to "
_REFUSED_WITH_WORDS = (
    "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was a file edit, the "
    "new_string was NOT written to the file). To tell you how to proceed, the user said:\n"
)
_ASKED_TO_CLARIFY = "The user wants to clarify these questions."
_EXCERPT = 400  # characters


class ClaudeCodeReader(Reader):
    client = "claude-code"

    def __init__(self) -> None:
        super().__init__()
        self._scheduled: set[str] = set()
        self._queued: list[str] = []
        self._absorbed: list[str] = []  # taken from the queue into the running turn
        self._is_scripted = False
        self._started: set[str] = set()  # calls that the client reported progress on

    def _events(self, line: Payload) -> Iterator[Event]:
        if (kind := line.text("type")) not in _READ or line.get("isCompactSummary") or line.get("isApiErrorMessage"):
            return
        if kind in ("user", "assistant"):
            self.session, self.folder = line.text("sessionId") or self.session, self.folder or line.text("cwd")
            self.branch = line.text("gitBranch") or self.branch
            self._is_scripted = line.text("entrypoint").startswith("sdk")
        for event in self._events_by_type(line, kind):
            # A subagent's prompts are the agent's, but the user answers its permission prompts.
            if not line.get("isSidechain") or (event.kind is EventKind.PROMPT and event.tool):
                yield event._replace(scripted=True) if event.kind is EventKind.PROMPT and self._is_scripted else event

    def _events_by_type(self, line: Payload, kind: str) -> Iterator[Event]:
        match kind:
            case "assistant":
                yield from self._held_back()
                yield from self._from_agent(line)
            case "user":
                yield from self._from_user(line)
            case "progress":
                is_call = line.text("data", "type") == "mcp_progress"
                self._started.update((line.text("toolUseID"), line.text("parentToolUseID")) if is_call else ("",))
            case "queue-operation":
                self._follow_queue(line)
            case "attachment" if line.text("attachment", "type") == "queued_command":
                queued = Payload(line.get("attachment"))
                yield from self._message(texts(queued.get("prompt")), queued)

    def _from_agent(self, line: Payload) -> Iterator[Event]:
        content = line.get("message", "content")
        for call in parts(content):
            if call.text("type") == "tool_use":
                self.calls[call.text("id")] = call
                if call.text("name") in _SCHEDULING_TOOLS:
                    self._scheduled.add(call.text("input", "prompt"))
        if (said := texts(content)) and line.text("message", "stop_reason") != "tool_use":
            yield Event(EventKind.STOP, "\n".join(said))

    def _from_user(self, line: Payload) -> Iterator[Event]:
        content = line.get("message", "content")
        results = [block for block in parts(content) if block.text("type") == "tool_result"]
        if not results:
            if not line.get("isMeta") or line.get("origin") or line.get("promptSource"):  # not a skill's text
                yield from self._message(texts(content), line)
            return
        call = Payload(None)
        for result in results:
            if (call := self.calls.pop(result.text("tool_use_id"), Payload(None))).text("name"):
                may_have_run = not self._started or call.text("id") in self._started
                yield from _outcome(line, call, result, may_have_run=may_have_run)
        # Typed beside "Yes". A tool's own text is inside its result, never next to it.
        beside = [text for text in texts(content) if not text.lstrip().startswith(_NOT_TYPED)]
        if beside and not line.get("isMeta") and not any(map(_loads_tools, results)):
            yield _reply("\n".join(beside), call, "Allowed")

    def _message(self, blocks: list[str], record: Payload) -> Iterator[Event]:
        text = "\n".join(block for block in blocks if not _is_noise(block))
        if text in self._absorbed:
            self._absorbed.remove(text)
        if text.startswith(("<command-name>", "<command-message>")):
            text = _slash_command(text)
        is_from_program = (
            bool(record.get("isMeta"))
            or record.text("promptSource") == "system"
            or record.text("origin", "kind") not in ("", "human")
            or record.text("commandMode") not in ("", "prompt")
            or (text in self._scheduled and not record.get("origin"))
        )
        for event in prompts(text) if text else ():
            yield event._replace(scripted=True) if is_from_program and not event.tool else event

    def _follow_queue(self, line: Payload) -> None:
        """Older versions keep no other record of what is typed while a tool runs."""
        text = "\n".join(texts(line.get("content")))
        match line.text("operation"):
            case "enqueue" if text and not text.startswith(_NOTICES):
                self._queued.append(text)
            case "popAll":  # taken back for editing
                self._queued.clear()
            case "dequeue":  # sent as a message of its own
                del self._queued[:1]
            case "remove" if line.get("reason"):  # newer versions add an attachment, which says whose it is
                self._queued = [queued for queued in self._queued if queued != text]
            case "remove" if self._queued:
                self._absorbed.append(self._queued.pop(0))

    def _held_back(self) -> Iterator[Event]:
        absorbed, self._absorbed = self._absorbed, []
        for text in absorbed:
            if not re.fullmatch(r"/\S+\s*", text):
                yield from self._message([text], Payload(None))


def prompts(text: str) -> list[Event]:
    """A message in the user's place. One that hands over the agent's plan may end with the user's words on it."""
    if text.lstrip().startswith(_NOTICES):
        return [Event(EventKind.PROMPT, text, scripted=True)]
    if not text.startswith(_PLAN):
        return [prompt(text)]
    plan, _, feedback = text.rpartition(_PLAN_FEEDBACK)
    # The client names the transcript after the plan, so a plan cannot end in words that pass for the user's.
    if not plan.endswith(".jsonl") or "read the full transcript at: " in feedback:
        return [Event(EventKind.PROMPT, text, scripted=True)]
    return [
        Event(EventKind.PROMPT, plan, scripted=True),
        Event(EventKind.PROMPT, feedback, "ExitPlanMode", "Allowed: the plan"),
    ]


def answers(result: Payload) -> Iterator[Event]:
    """To the agent's questions. An option that the user only picked is in the agent's words."""
    for question in parts(result.get("questions")):
        asked = question.text("question")
        labels = [option.text("label") for option in parts(question.get("options"))]
        typed, picked = result.text("answers", asked), list[str]()
        # Several picks are joined by commas, with anything typed at the end.
        while label := next((each for each in labels if each and f"{typed}, ".startswith(f"{each}, ")), ""):
            if typed != label and not question.get("multiSelect"):
                break
            typed, picked = typed[len(label) + 2 :], [*picked, label]
        if picked:
            yield Event(EventKind.PROMPT, ", ".join(picked), QUESTION_TOOL, asked, scripted=True)
        for text in filter(None, (typed, result.text("annotations", asked, "notes"))):
            yield Event(EventKind.PROMPT, text, QUESTION_TOOL, asked)


def _outcome(line: Payload, call: Payload, result: Payload, *, may_have_run: bool) -> Iterator[Event]:
    tool, failed = call.text("name"), result.get("is_error") is True
    output = "\n".join(texts(result.get("content")))
    if failed and _was_refused(line, output, may_be_imitated=may_have_run and tool.startswith("mcp__")):
        said = output.removeprefix(_REFUSED_WITH_WORDS) if output.startswith(_REFUSED_WITH_WORDS) else ""
        said = line.text("userFeedback") or said
        if said.strip() and not said.startswith(_ASKED_TO_CLARIFY):
            yield _reply(said, call, "Refused")
    elif tool == QUESTION_TOOL and not failed:
        yield from answers(Payload(line.get("toolUseResult")))
    else:
        yield tool_event(
            Payload({"tool_input": call.get("input")}), tool, output, Path(line.text("cwd")), failed=failed
        )


def _is_noise(block: str) -> bool:
    block = block.lstrip()
    return block.startswith(_NOISE) or (block.startswith(_REMINDER) and prompt(block).scripted)


def _loads_tools(result: Payload) -> bool:
    """The client puts a notice of its own beside such a result."""
    return any(part.text("type") == "tool_reference" for part in parts(result.get("content")))


def _was_refused(line: Payload, output: str, *, may_be_imitated: bool) -> bool:
    if line.get("toolDenialKind") or line.get("permissionDecision"):
        return line.text("toolDenialKind") == "user-rejected"
    # Older versions have only the wording. The client words the errors of its own tools, but a server words its own.
    return output.startswith(_REFUSED) and not may_be_imitated


def _reply(said: str, call: Payload, verdict: str) -> Event:
    given = Payload(call.get("input"))
    edit = (given.text("file_path"), given.text("new_string") or given.text("content"))
    subject = given.text("command") or "\n".join(filter(None, edit)) or words(call.get("input"))
    return Event(EventKind.PROMPT, said, call.text("name"), f"{verdict}: {subject[:_EXCERPT] or call.text('name')}")


def _slash_command(text: str) -> str:
    """As it was typed. Empty for one such as /exit, which says nothing to the agent."""
    name = text.partition("<command-name>")[2].partition("</command-name>")[0]
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0].strip()
    return f"{name} {arguments}".strip() if arguments or text.startswith("<command-message>") else ""
