"""An agent's shell cannot send the user's text somewhere new."""

import pytest

from tyl.cli.main import main
from tyl.host.settings import machine_settings

AGENT = {"CLAUDE_CODE_SESSION_ID": "s1"}


@pytest.mark.parametrize(
    ("words", "llm"),
    [
        ("init --no-agents --llm anthropic", "none"),
        ("init --no-agents --llm auto", "none"),
        ("init --no-agents --llm-model other", "none"),
        ("install codex", "none"),
        ("import transcripts --vault ~/tyl", "none"),
        ("crystallize", "anthropic"),
        ("dream", "codex"),
        ("export --obsidian copy --polish", "anthropic"),
    ],
)
def test_it_is_refused_before_anything_changes(box, monkeypatch, capsys, words, llm):
    for name, value in (AGENT | {"TYL_LLM": llm}).items():
        monkeypatch.setenv(name, value)
    assert main(words.split()) == 1 and "Only the user" in capsys.readouterr().err
    assert machine_settings().get("llm", "") == "" and not (box.home / ".codex").exists()


def test_an_agent_may_stop_the_sending_and_connects_only_its_own_client(box):
    for folder in (".claude", ".codex"):
        (box.home / folder).mkdir()
    assert box.tyl("init", "--llm", "none", env=AGENT)["agents"] == ["claude-code"]
    assert "only the user can connect another client" in box.run("tyl", "install", env=AGENT).stderr
    assert not any((box.home / ".codex").iterdir())


def test_an_agent_syncs_only_once_the_user_has(box):
    box.git("init", "-q", "--bare", remote := box.home / "remote.git")
    box.git("remote", "add", "origin", remote)
    for words in (["sync"], ["push"], ["dream", "--pr"]):
        assert "first upload" in box.fails(*words, env=AGENT)
    assert box.git("for-each-ref", cwd=remote) == ""
    box.tyl("sync")
    box.tyl("remember", "The staging port is 6543", env=AGENT)
    assert box.tyl("sync", env=AGENT)["pushed"]
