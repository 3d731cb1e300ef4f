"""Against stand-ins for the schedulers, which only record what they are given."""

import json
import os
import plistlib
import sys
from datetime import time
from pathlib import Path

import pytest

from tests.dream.dreaming import pending, plant
from tyl.dream.schedule import Schedule, set_schedule

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the stand-ins are scripts, and the CLI picks cron")

STAND_IN = """
import json, pathlib, sys
home, words = pathlib.Path.home(), sys.argv[1:]
with open(home / "calls", "a") as calls:
    print(json.dumps(words), file=calls)
if words == ["-"]:
    (home / "table").write_bytes(sys.stdin.buffer.read())
elif words == ["-l"] and (home / "unreadable").exists():
    sys.exit("crontab: cannot open the table")
elif words == ["-l"]:
    sys.stdout.buffer.write((home / "table").read_bytes()) if (home / "table").exists() else sys.exit("no crontab for")
elif words[0] == "/Query":
    print("TaskName:", words[2])
"""


@pytest.fixture(autouse=True)
def schedulers(machine):
    for name in ("crontab", "launchctl", "schtasks"):
        machine.write(f"bin/{name}", f"#!{sys.executable}{STAND_IN}", machine.home).chmod(0o755)
    machine.env["PATH"] = f"{machine.home / 'bin'}{os.pathsep}{machine.env['PATH']}"


def calls(box):
    return [json.loads(line) for line in (box.home / "calls").read_text().splitlines()]


def test_cron_gets_one_entry_and_keeps_the_others(box):
    table = box.write("table", own := b"MAILTO=me\n# caf\xe9\n0 1 * * * backup\n", box.home)

    box.tyl("dream", "schedule")
    assert box.tyl("dream", "schedule", "--day", "Sunday", "--at", "9:05")["schedule"] == "every Sun at 09:05"

    assert table.read_bytes().startswith(own + b"5 9 * * 0 PATH=")
    assert table.read_bytes().count(b"\n") == 4
    assert box.tyl("dream", "status")["schedule"] == "every Sun at 09:05"
    box.tyl("dream", "schedule", "--remove")
    assert table.read_bytes() == own
    assert box.tyl("dream", "status")["schedule"] is None


def test_the_cron_entry_runs_a_dream_in_a_vault_with_an_awkward_path(machine):
    machine.vault = machine.home / "my 100% vault's"
    machine.run("tyl", "init", machine.vault, "--no-agents")
    plant(machine, "dead", "The fax line hums.", days=400)
    machine.tyl("dream", "schedule", "--vault", machine.vault)

    command = (machine.home / "table").read_text().split(" ", 5)[5]
    assert command.count("%") == command.count(r"\%") == 1
    machine.run("/bin/sh", "-c", command.replace(r"\%", "%"), env={"PATH": "/nowhere"})

    assert [proposal.kind for proposal in pending(machine)] == ["fade"]


def test_a_table_that_cannot_be_read_is_not_replaced(box):
    box.write("unreadable", "", box.home)

    assert "cannot open the table" in box.fails("dream", "schedule")
    assert calls(box) == [["-l"]]


def test_an_agent_cannot_schedule_and_a_bad_time_is_refused(box):
    assert "Only the user" in box.fails("dream", "schedule", env={"CLAUDECODE": "1"})
    assert "HH:MM" in box.fails("dream", "schedule", "--at", "25:00", status=2)
    assert not (box.home / "calls").exists()


def test_launchd_gets_an_agent(box):
    set_schedule(box.caller(), Path("/opt/tyl"), Schedule(time(9, 5), "mon", pull_request=True), "darwin")

    (file,) = (box.home / "Library/LaunchAgents").iterdir()
    job = plistlib.loads(file.read_bytes())
    assert job["ProgramArguments"] == ["/opt/tyl", "dream", "--scheduled", "--vault", str(box.vault), "--pr"]
    assert job["StartCalendarInterval"] == {"Hour": 9, "Minute": 5, "Weekday": 1}
    set_schedule(box.caller(), Path("/opt/tyl"), None, "darwin")
    domain = f"gui/{os.getuid()}"
    assert calls(box) == [["bootstrap", domain, str(file)], ["bootout", f"{domain}/{job['Label']}"]]
    assert not file.exists()


def test_task_scheduler_gets_a_task(box):
    set_schedule(box.caller(), Path("/my tools/tyl.exe"), Schedule(time(9, 5), "mon"), "win32")
    set_schedule(box.caller(), Path("/my tools/tyl.exe"), None, "win32")

    create, _, delete = calls(box)
    task = f'"/my tools/tyl.exe" dream --scheduled --vault {box.vault}'
    assert create[3:] == ["/TR", task, "/SC", "WEEKLY", "/D", "MON", "/ST", "09:05", "/F"]
    assert delete == ["/Delete", "/TN", create[2], "/F"]
