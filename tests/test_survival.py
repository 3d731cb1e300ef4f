"""Kills, bad disks and crowds. benchmarks/survival.py runs the same for long."""

import json
import os
import sys
from pathlib import Path

import pytest

from tests.harness.survival.crowd import run_crowd, run_pruning
from tests.harness.survival.disks import OWN_MOUNTS, can_mount
from tests.harness.survival.work import KILLED, OPERATIONS

REPOSITORY = Path(__file__).parents[1]


def counted(machine, *command):
    return json.loads(machine.run(*command, cwd=REPOSITORY).stdout)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="the harness forks")
def test_after_a_kill_nothing_is_lost_and_the_next_command_works(machine):
    counts = counted(machine, sys.executable, "-m", "tests.harness.survival.kills", 3 * len(KILLED), 1)
    assert [counts[operation] for operation in KILLED] == [3] * len(KILLED)
    assert counts["after the first write, before the answer"] >= len(OPERATIONS)


def test_a_full_or_read_only_disk_is_named_and_reads_go_on(machine):
    if not can_mount():
        pytest.skip("this user may not make a mount namespace")
    counts = counted(machine, *OWN_MOUNTS, sys.executable, "-m", "tests.harness.survival.disks", 0)
    assert counts["refused"] >= len(OPERATIONS)


def test_writers_readers_an_editor_a_sync_and_a_dream_at_once(box):
    assert run_crowd(box, writers=3, readers=2, rounds=2).keys() == {"write", "read", "edit", "sync", "dream"}


def test_agents_save_while_a_purge_prunes(box):
    assert run_pruning(box, writers=3, rounds=3)["purge"]
