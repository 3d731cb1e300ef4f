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


def test_help_shows_a_dozen_commands_and_how_to_see_the_rest(machine):
    def listed(text):
        return [line.split()[0] for line in text.splitlines() if line.startswith("  ")]

    short = machine.run("tyl", "--help").stdout
    assert len(listed(short)) == 12 and "`tyl init`" in short and "`tyl help --all`" in short
    assert listed(machine.run("tyl", "help", "--all").stdout) == list(COMMANDS)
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


def test_search_is_recall(box):
    box.note("knowledge/billing.md", "Billing runs at night.")
    assert [hit["name"] for hit in box.tyl("search", "billing", "-n", "1")["results"]] == ["billing"]


def test_rules_lists_those_that_hold_here(box):
    box.note("knowledge/wide.md", "Never push to main.", type="rule")
    box.note("knowledge/old.md", "Use yarn.", type="rule", status="superseded")
    box.note("knowledge/other.md", "Use tabs.", type="rule", project="example.com/acme/other")
    box.note("knowledge/fact.md", "Billing runs at night.")
    assert [rule["name"] for rule in box.tyl("rules")["rules"]] == ["wide"]
    assert {line.split()[-1] for line in box.run("tyl", "rules", "--all").stdout.splitlines()} == {"wide", "other"}


def test_uninstall_says_where_the_notes_remain(box):
    assert f"Your notes remain in {box.vault}" in box.run("tyl", "uninstall").stdout
    assert "remain" not in box.run("tyl", "uninstall", "--vault", box.home / "gone").stdout
