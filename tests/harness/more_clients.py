"""Run the real Gemini CLI, Copilot CLI or OpenCode against the mock model, headless or in a terminal."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from tests.harness.mock_model import mock_model, use_in
from tests.harness.real_clients import ENTER, Screen, Turn, find_client

_HEADLESS = {"gemini": ["-p"], "copilot": ["-p"], "opencode": ["run", "--title", "t"]}
_MAY_RUN_COMMANDS = {
    "gemini": ["--approval-mode", "auto_edit", "--allowed-tools=run_shell_command"],
    "copilot": ["--allow-tool=shell", "--allow-tool=write"],
    "opencode": [],
}
_READY = {"gemini": "Type your message", "copilot": "commands", "opencode": "Ask anything"}
_PATIENCE = 100  # seconds


@contextmanager
def model_of(client, machine, script=(), then="Done."):
    """Make a mock the client's model. Only a request that offers tools takes a reply from the script."""
    replies = list(script)

    def reply(request):
        scripted = replies.pop(0) if replies and request.get("tools") else then
        return scripted(request) if callable(scripted) else scripted

    program = find_client(client)
    with mock_model((), then=reply) as (url, requests):
        machine.env.update(use_in(client, machine.home, url), GEMINI_CLI_TRUST_WORKSPACE="true")
        machine.env["PATH"] = f"{os.path.dirname(program)}{os.pathsep}{machine.env['PATH']}"
        yield requests


def run_headless(client, machine, project, prompt, script=(), args=()):
    with model_of(client, machine, script) as requests:
        command = [find_client(client), *_MAY_RUN_COMMANDS[client], *_HEADLESS[client], prompt, *args]
        done = machine.run(*command, cwd=project, env={"PWD": str(project)})
    return Turn([request for request in requests if request.get("tools")], done.returncode, done.stdout, done.stderr)


@contextmanager
def at_the_prompt(client, machine, project, requests):
    """Yield a function that types a line into the interactive client. Use it inside `model_of`."""
    if sys.platform == "win32":
        pytest.skip("needs a pseudo-terminal")
    import termios

    machine.write(".copilot/config.json", json.dumps({"trustedFolders": [str(project)]}), machine.home)
    descriptor, device = os.openpty()
    termios.tcsetwinsize(device, (40, 200))
    env = {**machine.env, "TERM": "xterm", "PWD": str(project)}
    attach = partial(os.login_tty, device)
    with subprocess.Popen([find_client(client)], cwd=project, env=env, preexec_fn=attach) as process:
        screen = Screen(descriptor, requests)

        def enter(line, until):
            screen.watch(2)
            screen.press(line)
            screen.watch(2)
            screen.press(ENTER)
            screen.wait(until, _PATIENCE)

        try:
            screen.wait(_READY[client], _PATIENCE)
            yield enter
            enter("/exit", lambda: process.poll() is not None)
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            os.close(descriptor)
            os.close(device)
