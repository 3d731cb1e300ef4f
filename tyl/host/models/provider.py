"""What every provider is given, what it returns and how it fails, and how a coding client is run as one."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
lazy import signal
lazy from typing import Any

from tyl.host.errors import TylError
from tyl.host.models.model_choice import Model, find_program, program_folders
from tyl.host.records import NamedTuple
lazy from tyl.host.secrets.redact import redact

MAX_OUTPUT_TOKENS = 16_000  # thinking included

# These tie a process to the session that started tyl, which may be over by now.
_SESSION_VARIABLES = (
    "CLAUDECODE", "CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "COPILOT_AGENT_SESSION_ID",
    "OPENCODE_SESSION_ID",
)  # fmt: skip
_DYING_SECONDS = 5


class Request(NamedTuple):
    model: Model
    instructions: str
    prompt: str
    schema: Mapping[str, Any]
    timeout: float


class Reply(NamedTuple):
    text: str  # not yet checked
    model: str
    input_tokens: int
    output_tokens: int
    dollars: float  # at list prices; 0 where the provider gives no price
    problem: str = ""  # why a reply that was paid for is of no use


class ModelError(TylError):
    """The call gave no usable answer. The same call may work later."""


class LimitError(ModelError):
    """The daily cap or the provider's usage limit is reached, so other calls would fail too."""


class SignedOutError(ModelError):
    """The client is installed, but nobody has signed in to it."""


class Headless(NamedTuple):
    request: Request
    program: str
    folder: Path
    env: dict[str, str]

    def file(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return name

    def run(self, *args: str, stdin: str = "") -> subprocess.CompletedProcess[str]:
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NO_WINDOW
        with subprocess.Popen(
            [self.program, *args],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            start_new_session=True,
            creationflags=flags,
        ) as process:
            try:
                stdout, stderr = process.communicate(stdin, self.request.timeout)
            except subprocess.TimeoutExpired:
                provider, timeout = self.request.model.provider, self.request.timeout
                raise ModelError(f"{provider} gave no answer in {timeout:g} seconds; try again later.") from None
            finally:
                if process.returncode is None:
                    _kill_with_children(process.pid)
                    with suppress(subprocess.TimeoutExpired):  # the pipes close when the last of them has died
                        process.communicate(timeout=_DYING_SECONDS)
        return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)

    def prefer_sign_in(self, key_variable: str, *status_command: str) -> None:
        """Headless clients bill a key in the environment even when the user works under a subscription.

        The key is kept only where it is the one way in, for then it is what the user's own sessions run on.
        """
        if (key := self.env.pop(key_variable, "")) and self.run(*status_command).returncode:
            self.env[key_variable] = key


def reports_limit(message: str) -> bool:
    """Whether a provider's error says that the account's allowance or credit is used up."""
    wording = (
        r"usage limit|hit your .{0,20}limit|quota exceeded|exceeded your .{0,20}quota|exhausted your|resource_exhausted"
        r"|credit balance|out of credits|too many requests"
    )
    return bool(re.search(wording, message, re.IGNORECASE))


def failure(client: str, message: str) -> ModelError:
    if reports_limit(message):
        return LimitError(f"{client} reports a limit ({summary(message)}); try again later.")
    return ModelError(f"{client} failed ({summary(message)}); try again later.")


def with_schema(request: Request) -> str:
    """The instructions for a client that has no other way to be given a schema."""
    wish = "Answer with one JSON object that fits this schema, and with nothing else."
    return f"{request.instructions}\n\n{wish}\n{json.dumps(request.schema)}"


def unfenced(text: str) -> str:
    """A model that no schema binds often puts its JSON in a code block."""
    return found[1] if (found := re.fullmatch(r"(?s)```\w*\n(.*)```", text.strip())) else text


def last_of_each_type(output: str) -> dict[str, Any]:
    """Of the events that a client printed, or of the items that they carry."""
    last = {}
    for line in output.split("\n"):
        with suppress(ValueError, LookupError, AttributeError):
            event = json.loads(line)
            event = event.get("item", event)
            last[event["type"]] = event
    return last


def summary(message: str) -> str:
    """A provider's error as part of one sentence. Some repeat the key that they were given."""
    return " ".join(redact(message).text.split())[:200].rstrip(".") or "no message"


@contextmanager
def headless(request: Request) -> Iterator[Headless]:
    provider = request.model.provider
    if not (program := find_program(provider)):
        raise ModelError(f"{provider} is not on the PATH; install it, or choose another provider with TYL_LLM.")
    env = {name: value for name, value in os.environ.items() if name not in _SESSION_VARIABLES}
    env["PATH"] = os.pathsep.join(program_folders(provider))
    with tempfile.TemporaryDirectory(prefix="tyl-", ignore_cleanup_errors=True) as folder:
        try:
            yield Headless(request, program, Path(folder), env | {"TYL_OFF": "1"})
        except OSError as error:
            raise ModelError(f"{program} could not be run ({error.strerror}); install it again.") from None


def _kill_with_children(pid: int) -> None:
    """npm installs each client as a launcher, whose child does the work."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
