import pytest

from tests.harness.reference import with_subcommands
from tyl import __version__
from tyl.cli.main import COMMANDS, command_parser


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example_and_the_common_options(name):
    for parser in with_subcommands(command_parser(name)):
        text = parser.format_help()
        assert f"tyl {name}" in text.partition("example:")[2]
        assert "--json" in text
        assert "--vault" in text


def test_help_starts_with_five_commands(machine):
    first = machine.run("tyl", "--help").stdout.split("\n\n")[2].splitlines()
    assert [line.split()[0] for line in first[1:]] == ["init", "remember", "recall", "last", "status"]
    assert machine.run("tyl", "--version").stdout == f"tyl {__version__}\n"


def test_wrong_usage_exits_2_and_failure_1_with_one_line(box):
    assert "did you mean `tyl recall`" in box.fails("recal", status=2)
    assert "--bogus" in box.fails("show", "soul", "--bogus", status=2)
    assert box.fails("show", "nothing").count("\n") == 1
    assert "tyl init" in box.fails("status", "--vault", box.home / "nowhere")


def test_a_note_cannot_send_control_sequences_to_the_terminal(box):
    box.write("a.md", "otter \x1b]0;title\x07 \x1b[2J")
    for command in (["show", "a"], ["recall", "otter"], ["list"]):
        assert "\x1b" not in box.run("tyl", *command).stdout


def test_completions_complete_commands_and_options(machine):
    script = machine.write("tyl.bash", machine.run("tyl", "completions", "bash").stdout, machine.home)
    ask = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _shtab_tyl; echo "${COMPREPLY[@]}"'
    assert machine.run("bash", "-c", ask, script, "tyl", "reme").stdout.split() == ["remember"]
    assert machine.run("bash", "-c", ask, script, "tyl", "recall", "--exp").stdout.split() == ["--explain"]


def test_doctor_suggests_the_multilingual_model(box):
    assert "multilingual" not in box.run("tyl", "doctor").stdout
    for number in range(6):
        box.write(f"n{number}.md", "База данных работает на отдельном сервере и обновляется каждую ночь")
    assert "multilingual" in box.run("tyl", "doctor").stdout
