"""This machine's settings choose the same vault however they are typed, and in whatever folder."""

import pytest

from tyl.host.errors import TylError
from tyl.host.projects import Project
from tyl.vault.vault import OFF, default_root, route


def routed(machine, text):
    machine.write(".config/tyl/config.toml", text, machine.home)
    return route(Project("example.com/acme/app", machine.home / "disk" / "cafe\u0301" / "app"))


@pytest.mark.parametrize(
    "line",
    [
        '"example.com/acme" = "Off "',
        '" Example.com/Acme/" = "off"',
        '"https://example.com/acme/app.git" = "off"',
        '"git@example.com:acme/*" = "off"',
        '"~/disk/café" = "off"',
        '"~/linked/*" = "off"',
    ],
)
def test_a_project_is_off_however_its_line_is_typed(machine, line):
    (machine.home / "linked").symlink_to(machine.home / "disk", target_is_directory=True)
    assert routed(machine, f'[projects]\n"example.com/other" = "elsewhere"\n{line}') == OFF


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[project]\n"example.com" = "off"', r"write \[projects\]"),
        ('[Projects]\n"example.com" = "off"', r"write \[projects\]"),
        ('[projects]\nexample.com = "off"', "`projects.example` in"),
    ],
)
def test_a_line_that_cannot_be_read_stops_every_project(machine, text, said):
    with pytest.raises(TylError, match=said):
        routed(machine, text)


@pytest.mark.parametrize(("typed", "meant"), [("notes", "notes"), ("~/notes", "notes"), ("", "tyl")])
def test_a_vaults_path_starts_at_home_and_not_in_the_current_folder(machine, typed, meant):
    assert routed(machine, f'vault = "{typed}"\n[projects]\n"example.com" = "work"') == str(machine.home / "work")
    assert default_root() == machine.home / meant
