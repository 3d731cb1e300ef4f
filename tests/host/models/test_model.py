import pytest

from tests.harness.mock_model import serving
from tests.harness.real_clients import need_provider
from tyl.host.errors import TylError
from tyl.host.models.model_choice import WHAT_IS_SENT, Model, Provider, Size, choose_model
from tyl.host.settings import machine_settings


@pytest.mark.parametrize(
    ("client", "provider"), [("claude-code", Provider.CLAUDE_CODE), ("codex", Provider.CODEX), ("cursor", None)]
)
def test_by_default_a_session_is_read_only_by_its_own_client(machine, client, provider):
    need_provider("auto")
    with serving(machine):  # both clients are installed, and a key is set
        del machine.env["TYL_LLM"]
        assert choose_model(client) == (provider and Model(provider, Size.HAIKU))


def test_a_client_that_is_not_installed_means_no_model(machine):
    machine.env.update(TYL_LLM="auto", PATH=str(machine.home), ANTHROPIC_API_KEY="dummy")
    assert choose_model("claude-code") is None


def test_the_variable_overrides_the_setting(machine):
    machine_settings().set("llm", "anthropic")
    assert choose_model("codex") is None
    del machine.env["TYL_LLM"]
    assert choose_model("codex") == Model(Provider.ANTHROPIC)


def test_an_unknown_provider_is_refused_with_the_choices(machine):
    machine.env["TYL_LLM"] = "claude"
    with pytest.raises(TylError, match=r"TYL_LLM is 'claude'.*claude-code"):
        choose_model()


def test_every_provider_says_what_it_sends():
    assert set(WHAT_IS_SENT) == set(Provider)
