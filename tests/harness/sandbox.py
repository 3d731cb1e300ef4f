"""A throw-away home in which tests drive the installed `tyl` and real git, as a user would."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

from tyl.host.files import locked
from tyl.host.projects import find_project
from tyl.vault.vault import USER, Caller, Vault

GIT_CONFIG = "[user]\nname = Test User\nemail = user@example.com\n[init]\ndefaultBranch = main\n"
CLIENT_PATHS = ("CLAUDE_BIN", "CODEX_BIN", "GEMINI_BIN", "COPILOT_BIN", "OPENCODE_BIN")
KEPT_VARIABLES = ("SYSTEMROOT", "PATHEXT", "COMSPEC", "TEMP", "TMP", "TMPDIR", *CLIENT_PATHS)


def environment(home):
    return {
        **{name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ},
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LANG": "C.UTF-8",
        "HOME": str(home),
        "USERPROFILE": str(home),
        "GIT_CONFIG_NOSYSTEM": "1",
        "HF_HUB_OFFLINE": "1",
        "TYL_MODEL": "none",
        "TYL_LLM": "none",
    }


class Sandbox:
    """One machine. Its vault is at the default place, `~/tyl`, once `init` has run."""

    timeout = 300  # seconds, after which a command counts as hung

    def __init__(self, home):
        home.mkdir(parents=True, exist_ok=True)
        self.home = home.resolve()
        self.vault = self.home / "tyl"
        self.env = environment(self.home)
        (self.home / ".gitconfig").write_text(GIT_CONFIG)

    def run(self, *command, cwd=None, stdin="", check=True, env=None):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=cwd or self.home,
            env={**self.env, **(env or {})},
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=self.timeout,
        )
        assert not (check and done.returncode), f"{command} exited {done.returncode}: {done.stdout}{done.stderr}"
        return done

    def tyl(self, *args, **options):
        """Run a command with --json and return what it printed."""
        return json.loads(self.run("tyl", *args, "--json", **options).stdout)

    def fails(self, *args, status=1, **options):
        """Run a command that must fail cleanly, and return its message."""
        done = self.run("tyl", *args, check=False, **options)
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr

    def git(self, *args, cwd=None, **options):
        return self.run("git", *args, cwd=cwd or self.vault, **options).stdout

    def commit(self, repo=None, message="Edit by hand"):
        self.git("add", "-A", cwd=repo)
        self.git("commit", "-q", "--allow-empty", "-m", message, cwd=repo)
        return self.git("rev-parse", "HEAD", cwd=repo).strip()

    def write(self, path, text, root=None):
        file = (root or self.vault) / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def note(self, path, body="", **properties):
        """Write a note by hand, without committing it."""
        header = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in properties.items())
        return self.write(path, f"---\n{header}---\n{body}\n" if header else f"{body}\n")

    def project(self, name="app", files=None, remote=True):
        """A committed repository whose id is `example.com/acme/<name>`."""
        repo = self.home / name
        for path, text in (files or {"README": name}).items():
            self.write(path, text, repo)
        self.git("init", "-q", cwd=repo)
        if remote:
            self.git("remote", "add", "origin", f"https://example.com/acme/{name}.git", cwd=repo)
        self.commit(repo, "Start")
        return repo

    def caller(self, project=None, author=USER):
        """For calling tyl's functions in the test's own process."""
        return Caller(Vault(self.vault), project and find_project(project), author)

    def hook(self, event, cwd, session="s1", **fields):
        """Run `tyl hook` as Claude Code would, and return the context that it adds."""
        transcript = self.home / ".claude" / "projects" / "project" / f"{session}.jsonl"
        common = {"hook_event_name": event, "cwd": str(cwd), "session_id": session, "transcript_path": str(transcript)}
        output = self.run("tyl", "hook", cwd=cwd, stdin=json.dumps(common | fields)).stdout
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")

    def settle(self, timeout=120):
        """Wait until the background workers of all vaults in this home have done what is pending."""
        deadline = time.monotonic() + timeout
        for state in [*self.home.glob(".git/tyl"), *self.home.glob("*/.git/tyl")]:
            while True:
                with locked(state / "worker.lock", timeout):
                    if not any(state.glob("jobs/[!.]*")):
                        break
                assert time.monotonic() < deadline, f"the worker left jobs in {state}"
                time.sleep(0.02)
