"""Time every command, hook event and MCP tool, in multiples of a bare Python start, with peak memory. Linux only.

usage: python -m benchmarks.commands MODEL [--notes N] [--length N] [--commits N] [--vault FOLDER] [--only PATTERN]
"""

import argparse
import json
import re
import shutil
import statistics
import sys
import tempfile
import time
from datetime import date
from itertools import count
from pathlib import Path

from benchmarks import vaults
from tests.harness.mcp_client import mcp
from tests.harness.sandbox import Sandbox
from tyl.cli.main import COMMANDS
from tyl.vault.events import Event, EventKind, append
from tyl.vault.notes.note import Source
from tyl.vault.vault import Author

RUNS, SECONDS_EACH = 9, 3
EVENTS = 5000
# A child starts with its parent's peak, so a process this small has to be the parent.
PEAK = (
    "import os, sys; _, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0);"
    "print(f'\\n{used.ru_maxrss}', file=sys.stderr); sys.exit(status and 1)"
)
SOURCES = {
    "src/billing.py": "def charge_card():\n    pass\n",
    "src/other.py": "\n",
    "AGENTS.md": "Cards are charged by `charge_card()` in `src/billing.py`.\n",
}
STOPPED = "npm install"
ANCHORED = "charge_card() in src/billing.py needs an idempotency key"


class Bench:
    def __init__(self, box, project, only):
        self.box, self.project, self.only = box, project, only
        self.questions, self.numbers, self.covered = vaults.questions(0), count(), set()

    def time(self, label, prepare, action, peak, expect=""):
        """`prepare` is not timed, and gives `action` its arguments. Prints the median beside a bare start's."""
        if not re.search(self.only, label):
            return
        bare, times = [], []
        while len(times) < RUNS and sum(times) < SECONDS_EACH:
            arguments = prepare()
            self.box.settle(3600)
            bare += [seconds(self.box.run, sys.executable, "-c", "pass")[0] for _ in range(3)]
            took, answer = seconds(action, *arguments)
            assert expect in str(answer), f"{label}: {answer}"
            times.append(took)
        median = statistics.median(times)
        print(
            f"| {label} | {median / statistics.median(bare):.1f} | {median * 1000:.0f} | {peak() // 1024} |", flush=True
        )

    def process(self, label, prepare, expect="", env=None, program=("tyl",)):
        """`prepare` gives the words after the program's name, and standard input."""

        def run(words, stdin, *launcher):
            return self.box.run(*launcher, *program, *words, cwd=self.project, stdin=stdin, env=env)

        def peak():
            return int(run(*prepare(), sys.executable, "-S", "-c", PEAK).stderr.split()[-1])

        self.time(label, prepare, lambda *given: run(*given).stdout, peak, expect)

    def command(self, name, *words, expect="", env=None, before=lambda: None):
        """A word may be a function, which is called before each run. `name` may end in a remark in brackets."""
        self.covered.add(name.split()[0])
        fixed = name.partition(" (")[0].split()

        def prepare():
            before()
            return [*fixed, *(word() if callable(word) else word for word in words)], ""

        self.process(f"`{' '.join(fixed)}`{name.removeprefix(' '.join(fixed))}", prepare, expect, env)

    def hook(self, label, event, expect="", session=None, **fields):
        def prepare():
            given = {name: value() if callable(value) else value for name, value in fields.items()}
            common = {
                "hook_event_name": event,
                "cwd": str(self.project),
                "session_id": session or f"s{next(self.numbers)}",
            }
            return ["hook"], json.dumps(common | given)

        self.process(f"hook: {label}", prepare, expect)

    def question(self):
        return next(self.questions)

    def new_text(self):
        return f"{self.question()} number {next(self.numbers)}"

    def new_note(self):
        return self.box.tyl("remember", self.new_text(), cwd=self.project, env={"CLAUDECODE": "1"})["name"]

    def long_session(self):
        caller = self.box.caller(self.project, Author(Source.AGENT, "claude-code", f"long{next(self.numbers)}"))
        for step in range(EVENTS):
            tool = Event(EventKind.TOOL, f"make step{step}", "Bash", " ".join(self.question() for _ in range(8)))
            append(caller, tool if step % 25 else Event(EventKind.PROMPT, self.question()))
        return caller.author.session


def seconds(action, *arguments):
    start = time.perf_counter()
    answer = action(*arguments)
    return time.perf_counter() - start, answer


def baselines(bench):
    fts5 = (sys.executable, Path(__file__).with_name("fts5.py"), bench.box.home / "fts5.sqlite")
    status = ("git", "-C", bench.box.vault, "--no-optional-locks", "status")
    bench.box.run(*fts5, "index", bench.box.vault)
    bench.process("baseline: FTS5, index", lambda: (["index", bench.box.vault], ""), program=fts5)
    bench.process("baseline: FTS5, search", lambda: (["search", bench.question()], ""), ".md", program=fts5)
    bench.process("baseline: `git status`", lambda: (["--porcelain"], ""), program=status)


def hooks(bench, session):
    def read(file):
        return {"tool_name": "Read", "tool_input": {"file_path": str(bench.project / file)}, "tool_response": {}}

    shell = {"tool_name": "Bash", "tool_input": {"command": "make test"}}
    bench.hook("session start", "SessionStart", "Always see", source="startup")
    bench.hook("start after compaction", "SessionStart", "Always see", session, source="compact")
    bench.hook("subagent start", "SubagentStart", "Always see", agent_id="a1", agent_type="general-purpose")
    bench.hook(
        "prompt, with a note", "UserPromptSubmit", "idempotency", prompt="does charge_card need an idempotency key?"
    )
    bench.hook("prompt, any", "UserPromptSubmit", session=session, prompt=bench.question)
    bench.hook("prompt, `thanks`", "UserPromptSubmit", session=session, prompt="thanks")
    bench.hook("before a tool", "PreToolUse", session=session, **shell)
    bench.hook("before a tool, with a note", "PreToolUse", "idempotency", **read("src/billing.py"))
    bench.hook("before a tool, which it stops", "PreToolUse", "deny", **shell | {"tool_input": {"command": STOPPED}})
    bench.hook("after a tool", "PostToolUse", session=session, **read("src/other.py"))
    bench.hook(
        "after a tool with 20 MB of output", "PostToolUse", **shell, tool_response={"stdout": "a line\n" * 3_000_000}
    )
    bench.hook(
        "tool failure", "PostToolUseFailure", session=session, **shell, error=lambda: f"Error: {bench.question()}"
    )
    bench.hook("stop", "Stop", session=session, last_assistant_message="Done.")
    bench.hook("before compaction", "PreCompact", session=session, trigger="auto")
    bench.hook("session end", "SessionEnd", reason="other")
    bench.covered.add("hook")


def tools(bench, anchored):
    with mcp(bench.box, bench.project) as server:
        arguments = {
            "recall": lambda: {"query": bench.question(), "limit": 10},
            "show": lambda: {"note": anchored},
            "wander": lambda: {"query": bench.question()},
            "code": lambda: {"query": "charge a card"},
            "remember": lambda: {"text": bench.new_text()},
            "forget": lambda: {"note": server.call("remember", text=bench.new_text())["name"]},
            "checkpoint": lambda: {"text": "Halfway"},
        }

        def peak():
            return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.server.pid}/status").read_text())[1])

        for name in sorted((tool["name"] for tool in server.request("tools/list")["tools"]), key="reindex".__eq__):
            given = arguments.get(name, dict)
            bench.time(f"MCP: `{name}`", lambda n=name, g=given: (n, g()), lambda n, a: server.call(n, **a), peak)
    bench.covered.add("mcp")


def reads(bench, anchored, session):
    command = bench.command
    command("recall", bench.question, "--json", expect='"name"')
    command(
        "recall (no model)",
        bench.question,
        env={"TYL_MODEL": "none"},
        before=lambda: bench.box.run("tyl", "index", env={"TYL_MODEL": "none"}),
    )
    command("recall (as of a day)", bench.question, "--as-of", str(date.today()))
    command("recall --since 7d")
    command("recall --sessions", bench.question)
    command("drift AGENTS.md")
    bench.covered.add("search")  # another name for `recall`
    command("show", anchored, expect="idempotency")
    command("why", anchored)
    command("wander", bench.question)
    command("code", "charge a card", expect="charge_card")
    command("sessions show", session)
    command("sessions search", bench.question)
    command("completions", "bash")
    for name in (
        "index", "list", "status", "doctor", "lint", "primer", "project", "drift", "log", "last", "conflicts", "review",
        "rules", "dream status", "sessions list", "memo list", "people list", "journal list", "prefs list", "export",
    ):  # fmt: skip
        command(name)


def writes(bench):
    box, command = bench.box, bench.command
    command("remember", bench.new_text)
    command("confirm", bench.new_note)
    command("edit", bench.new_note, env={"EDITOR": "echo More. >>"})
    command("forget", bench.new_note)
    command("share", bench.new_note, "--dry-run")
    command("undo", before=bench.new_note)
    command("checkpoint", "Halfway")
    command("memo send", bench.new_text, "The body")
    command("people add", lambda: f"Tester {next(bench.numbers)}")
    command("journal add", bench.new_text)
    command("prefs like", bench.new_text)
    command("crystallize (5,000 events, no model)", bench.long_session)
    command("import jsonl (100 notes)", lambda: exported(bench))
    command("resolve", lambda: rival(bench), "--keep", "both")
    command("install claude-code")
    command("uninstall claude-code")
    command("init --no-agents")
    box.git("init", "-q", "--bare", box.home / "remote.git")
    box.tyl("sync", "--remote", box.home / "remote.git")
    for name in ("sync", "push", "pull"):
        command(name, before=bench.new_note)


def bulk(bench):
    bench.command("index --rebuild")
    bench.command("dream --dry-run (no model)")
    bench.command("site build --all", "--out", bench.box.home / "site")
    bench.command("purge", bench.new_note, "--yes")


def exported(bench):
    lines = (json.dumps({"body": bench.new_text()}) + "\n" for _ in range(100))
    return bench.box.write(f"export{next(bench.numbers)}.jsonl", "".join(lines), bench.box.home)


def rival(bench):
    name, folder = f"rival-{next(bench.numbers)}", bench.box.caller().vault.folder
    bench.box.note(f"{folder}knowledge/{name}.md", bench.new_text(), contradicts=[f"[[{bench.new_note()}]]"])
    return name


def make_vault(box, args):
    if args.vault:
        shutil.copytree(args.vault, box.vault)
    box.run("tyl", "init", "--no-agents")
    if args.vault:
        box.write("tyl.toml", (box.vault / "tyl.toml").read_text().replace("include = []", 'include = ["."]'))
    else:
        vaults.write_notes(box, args.notes, args.length, args.seed)
    vaults.write_rules(box, "tyl/" if args.vault else "")
    box.git("config", "gc.autoDetach", "false")
    box.commit()
    if args.commits:
        vaults.add_history(box, args.commits, args.notes, args.length)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--length", type=int, default=6, help="sentences in a note")
    parser.add_argument("--commits", type=int, default=0, help="the length of the vault's history")
    parser.add_argument("--vault", help="adopt a copy of this folder instead")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="time only the rows that match this pattern")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        box = Sandbox(Path(home))
        box.timeout = 3600
        box.env["TYL_MODEL"] = str(Path(args.model).resolve())
        make_vault(box, args)
        bench = Bench(box, box.project("app", SOURCES), args.only)
        anchored = box.tyl("remember", ANCHORED, cwd=bench.project)["name"]
        box.tyl("remember", "Use pnpm", "--type", "rule", "--on-command", STOPPED, cwd=bench.project)
        box.tyl("index")
        session = bench.long_session()
        print("| operation | bare starts | ms | peak MB |\n|---|--:|--:|--:|")
        baselines(bench)
        hooks(bench, session)
        reads(bench, anchored, session)
        tools(bench, anchored)
        writes(bench)
        bulk(bench)
        box.settle(3600)
    assert bench.covered == set(COMMANDS), f"not timed: {set(COMMANDS) - bench.covered}"


if __name__ == "__main__":
    main()
