from tests.harness.mock_model import ToolCall
from tests.harness.real_clients import run_turn
from tests.harness.sample_code import replace_in


def test_claude_code_is_told_what_a_remembered_function_is_called_now(box, repo):
    box.run("tyl", "install", "claude-code")
    save = ToolCall("mcp__tyl__remember", {"text": "Use `validate_key()` for every API check; it also rate-limits."})
    run_turn("claude", box.home, repo, "Note how we check API keys.", [save, "Saved."])
    box.settle()

    replace_in(repo, "validate_key", "check_auth")
    warning = f"`validate_key` was renamed to `check_auth` in {box.commit(repo)[:7]} (today)."

    recall = ToolCall("mcp__tyl__recall", {"query": "API check"})
    asked = run_turn("claude", box.home, repo, "Add an endpoint.", [recall, "Done."])
    assert asked.model_saw(warning)
    box.settle()

    unasked = run_turn("claude", box.home, repo, "Should this API check use validate_key?")
    assert unasked.model_saw("it also rate-limits") and unasked.model_saw(warning)
    box.settle()
