"""Have the system's own scheduler run `tyl dream`: cron, launchd or Task Scheduler."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from datetime import time
from pathlib import Path

from tyl.dream.phases import SCHEDULE_SETTING
from tyl.host import git
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.messages import one_line
from tyl.host.records import NamedTuple
from tyl.review.proposals import digest
from tyl.vault.vault import Caller, require_person

DAYS = ("sun", "mon", "tue", "wed", "thu", "fri", "sat")  # by their number in cron and launchd
_PROGRAMS = ("git", "gh", "claude", "codex", "node")  # a scheduler's own PATH has few of them
_LONGEST_TASK = 261


class Schedule(NamedTuple):
    at: time
    day: str = ""  # one of DAYS; empty for every day
    pull_request: bool = False

    def __str__(self) -> str:
        return f"every {self.day.title() or 'day'} at {self.at:%H:%M}" + ", as a pull request" * self.pull_request


class Scheduled(NamedTuple):
    scheduler: str
    schedule: str | None


def set_schedule(caller: Caller, program: Path, schedule: Schedule | None, platform: str = sys.platform) -> Scheduled:
    """Replace this vault's entry, or remove it with None. Other entries stay as they are."""
    require_person(caller, "schedule dreams")
    vault = caller.vault
    name = f"tyl.dream.{digest([str(vault.root)])}"
    command = [str(program), "dream", "--scheduled", "--vault", str(vault.root)]
    command += ["--pr"] if schedule and schedule.pull_request else []
    schedulers = {"darwin": ("launchd", _launchd), "win32": ("Task Scheduler", _task_scheduler)}
    scheduler, install = schedulers.get(platform, ("cron", _cron))
    install(name, command, schedule)
    vault.local.set(SCHEDULE_SETTING, schedule and str(schedule))
    return Scheduled(scheduler, str(schedule) if schedule else None)


def _cron(name: str, command: Sequence[str], schedule: Schedule | None) -> None:
    # Any other failure to read the table must not lead to replacing it.
    old = _run("crontab", "-l", harmless="no crontab for")
    lines = [line for line in old.splitlines(keepends=True) if not line.rstrip().endswith(f"# {name}")]
    new = "".join(lines)
    if schedule:
        shell = f"PATH={shlex.quote(_search_path())} {shlex.join(command)} >/dev/null 2>&1"
        if "\n" in shell or "\\" in shell:
            raise TylError("cron cannot run a path with a line break or a backslash; move the vault or tyl.")
        when = f"{schedule.at.minute} {schedule.at.hour} * * {DAYS.index(schedule.day) if schedule.day else '*'}"
        if new and not new.endswith("\n"):
            new += "\n"
        # cron ends a command at a bare percent sign, even inside quotes.
        new += " ".join([when, shell.replace("%", r"\%"), f"# {name}\n"])
    if new != old:
        _run("crontab", "-", stdin=new)


def _launchd(name: str, command: Sequence[str], schedule: Schedule | None) -> None:
    file = Path.home() / "Library" / "LaunchAgents" / f"{name}.plist"
    domain = f"gui/{Path.home().stat().st_uid}"
    if file.exists():
        _run("launchctl", "bootout", f"{domain}/{name}", harmless="")
        file.unlink()
    if schedule:
        day = {"Weekday": DAYS.index(schedule.day)} if schedule.day else {}
        job = {
            "Label": name,
            "ProgramArguments": list(command),
            "EnvironmentVariables": {"PATH": _search_path()},
            "StartCalendarInterval": {"Hour": schedule.at.hour, "Minute": schedule.at.minute, **day},
            "ProcessType": "Background",
        }
        write_atomic(file, plistlib.dumps(job), mode=0o644)
        _run("launchctl", "bootstrap", domain, str(file))


def _task_scheduler(name: str, command: Sequence[str], schedule: Schedule | None) -> None:
    if not schedule:
        if name in _run("schtasks", "/Query", "/TN", name, "/FO", "LIST", harmless=""):
            _run("schtasks", "/Delete", "/TN", name, "/F")
        return
    if len(task := subprocess.list2cmdline(command)) > _LONGEST_TASK:
        raise TylError(f"Task Scheduler takes commands of up to {_LONGEST_TASK} characters; use a shorter vault path.")
    when = ("/SC", "WEEKLY", "/D", schedule.day.upper()) if schedule.day else ("/SC", "DAILY")
    _run("schtasks", "/Create", "/TN", name, "/TR", task, *when, "/ST", f"{schedule.at:%H:%M}", "/F")


def _search_path() -> str:
    folders = (os.path.dirname(found) for found in map(shutil.which, _PROGRAMS) if found and os.path.isabs(found))
    return os.pathsep.join(dict.fromkeys((*folders, "/usr/bin", "/bin")))


def _run(program: str, *args: str, stdin: str = "", harmless: str | None = None) -> str:
    """A failure whose message holds `harmless` gives no output."""
    if not os.path.isabs(found := shutil.which(program) or ""):
        raise TylError(f"{program} is not on the PATH; install it, or leave dreams to tyl's weekly background run.")
    done = subprocess.run([found, *args], input=git.encode(stdin), capture_output=True, check=False)
    message = done.stderr.decode(errors="replace")
    if done.returncode and (harmless is None or harmless not in message):
        raise TylError(f"{program} failed ({one_line(message, 200).rstrip('.')}); fix that and try again.")
    return "" if done.returncode else git.decode(done.stdout)
