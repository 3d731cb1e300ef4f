"""Time what tyl adds to each prompt and tool call in the real Claude Code, in multiples of a bare Python start.

usage: python -m benchmarks.client_wait MODEL [--notes N] [--turns N]

Two sessions, one with tyl and one without, take turns against a scripted model. A step lasts from the prompt, or the
model's reply, to the client's next request. The figure is the difference between the two sessions' medians.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from benchmarks import vaults
from tests.harness.mock_model import ToolCall, mock_model, text_of
from tests.harness.real_clients import clean_env, find_client
from tests.harness.sandbox import Sandbox

THINKING = 0.2  # seconds before each reply, in which hooks in the background end, as they do with a real model
WARM_UP = 2  # turns that are not counted
STREAMING = ("-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose")


class Session:
    """One Claude Code process, and the times of its steps."""

    def __init__(self, box):
        self.box, self.project = box, box.project(files={"src/app/main.py": "x = 0\n"})
        self.times, self.bare, self.replies = defaultdict(list), [], []
        self.step, self.since = "", 0

    @contextmanager
    def running(self):
        with mock_model((), then=self.reply) as (url, self.requests):
            command = [find_client("claude"), *STREAMING, "--allowedTools", "Bash,Read,Edit"]
            env = {**clean_env(self.box.home), **self.box.env, "ANTHROPIC_BASE_URL": url}
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
            with subprocess.Popen(command, cwd=self.project, env=env, **pipes) as self.client:
                yield
                self.client.communicate()

    def turn(self, prompt, calls):
        """`calls` are by the names of their steps."""
        self.replies = [*calls.items(), ("the end of a turn", "Done.")]
        self.step, self.since = "a prompt", time.perf_counter()
        print(json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}), file=self.client.stdin)
        self.client.stdin.flush()
        result = next(line for line in map(json.loads, self.client.stdout) if line["type"] == "result")
        self.times[self.step].append(time.perf_counter() - self.since)
        assert not result["is_error"] and not self.replies, result

    def reply(self, request):
        self.times[self.step].append(time.perf_counter() - self.since)
        time.sleep(THINKING)
        start = time.perf_counter()
        self.box.run(sys.executable, "-c", "pass")
        self.since = time.perf_counter()
        self.bare.append(self.since - start)
        self.step, reply = self.replies.pop(0)
        return reply

    def work(self, number, prompt):
        file = str(self.project / "src/app/main.py")
        change = {"file_path": file, "old_string": f"x = {number}\n", "new_string": f"x = {number + 1}\n"}
        calls = {
            "a command": ToolCall("Bash", {"command": f'echo "step {number}" && echo done'}),
            "a read": ToolCall("Read", {"file_path": file}),
            "an edit": ToolCall("Edit", change),
            "a command that fails": ToolCall("Bash", {"command": f"ls missing{number}.txt"}),
        }
        self.turn(prompt, calls)
        assert Path(file).read_text() == change["new_string"]


def connect(box, model, notes):
    box.env["TYL_MODEL"] = str(Path(model).resolve())
    box.tyl("init", "--no-agents")
    vaults.write_notes(box, notes, length=6, seed=0)
    vaults.write_triggers(box)
    box.git("config", "gc.autoDetach", "false")
    box.commit()
    box.tyl("index")
    box.tyl("install", "claude-code")


def compare(plain, with_tyl, turns):
    with plain.running(), with_tyl.running():
        for number, prompt in zip(range(WARM_UP + turns), vaults.questions(0), strict=False):
            plain.work(number, prompt)
            with_tyl.work(number, prompt)
        medians = [
            {step: statistics.median(times[WARM_UP:]) for step, times in session.times.items()}
            for session in (plain, with_tyl)
        ]
        with_tyl.turn("go on", {"stopped": ToolCall("Bash", {"command": "git task5 --force"})})
        assert "tyl stopped this call" in text_of(with_tyl.requests[-1]["messages"])
    bare = statistics.median(plain.bare + with_tyl.bare)
    print(f"A bare start takes {bare * 1000:.0f} ms.\n")
    print("| step | added, in bare starts | ms without tyl | ms with it |\n|---|--:|--:|--:|")
    for step, without in medians[0].items():
        took = medians[1][step]
        print(f"| {step} | {(took - without) / bare:.1f} | {without * 1000:.0f} | {took * 1000:.0f} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--turns", type=int, default=21)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        plain, with_tyl = (Session(Sandbox(Path(folder, name))) for name in ("plain", "with"))
        connect(with_tyl.box, args.model, args.notes)
        compare(plain, with_tyl, args.turns)
        with_tyl.box.settle(3600)


if __name__ == "__main__":
    main()
