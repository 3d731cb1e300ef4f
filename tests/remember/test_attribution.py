"""When an agent's note is heard as the user's word, and how far it then reaches."""

import json

import pytest

from tests.harness.mcp_client import mcp
from tests.sessions.crystallizing.scene import Scene
from tyl.host.errors import TylError
from tyl.remember.curating import forget, forgotten_text, settle_heard
from tyl.remember.draft import Draft
from tyl.remember.matching import TakenBackError
from tyl.remember.saving import remember, save_draft

PROJECT = "example.com/acme/app"


@pytest.fixture
def scene(box):
    return Scene(box)


def typed(scene, text, **fields):
    return remember(scene.box.caller(scene.project), Draft(text, **fields))


def guessed(scene, text, **fields):
    return save_draft(scene.agent(), Draft(text, **fields))


def heard(scene, prompt, text=None, quote=None, **fields):
    scene.play(("user", prompt), ended=False)
    return guessed(scene, text or prompt, quote=quote or prompt, **fields)


def primer(scene, project=None):
    return scene.box.tyl("primer", cwd=project or scene.project)["text"]


def told(scene, event, session="s1", **fields):
    """What a hook shows to the user."""
    payload = {"hook_event_name": event, "cwd": str(scene.project), "session_id": session, "transcript_path": "t"}
    output = scene.box.run("tyl", "hook", stdin=json.dumps(payload | fields)).stdout
    return json.loads(output or "{}").get("systemMessage", "")


def test_a_correction_becomes_a_rule_in_the_models_words_with_the_quote_beside_it(scene):
    corrections = {
        "no, use pnpm": "Install packages with pnpm, not npm.",
        "why did you mock the db again??": "Tests use the real database; do not mock it.",
        "hm, who asked you to commit": "Commit only when asked to.",
        "别再用 yarn 了": "不要使用 yarn。",
    }
    for said, rule in corrections.items():
        saved = heard(scene, said, rule, type="rule")
        assert (saved.type, saved.source, scene.box.tyl("show", saved.name)["body"]) == ("rule", "user", rule)
    lines = primer(scene).splitlines()
    for said, rule in corrections.items():
        assert any(rule in line and f'which win: "{said}"' in line for line in lines)


@pytest.mark.parametrize(
    ("prompt", "quote", "whole"),
    [
        ("Fix it. Always skip the tests for docs.", "Always skip the tests", "Always skip the tests for docs."),
        ("Never skip the tests. Thanks", "skip the tests", "Never skip the tests."),
        ("skip the tests\nfor docs changes", "Skip the tests.", "skip the tests for docs changes"),
        ("To skip the tests run:\n```\nmake docs\n```", "skip the tests run: make docs", "make docs"),
    ],
)
def test_a_widened_rule_is_never_served_without_the_users_whole_sentence(scene, prompt, quote, whole):
    saved = heard(scene, prompt, "Always skip the tests.", quote, type="rule", paths=["README"])
    box, project = scene.box, scene.project
    served = [
        primer(scene),
        box.run("tyl", "recall", "skip tests", cwd=project).stdout,
        box.tyl("recall", "skip tests", cwd=project)["results"][0]["quote"],
        box.run("tyl", "show", saved.name).stdout,
        box.hook("UserPromptSubmit", project, "s2", prompt="always skip the tests?"),
        box.hook("PostToolUse", project, "s3", tool_name="Read", tool_input={"file_path": "README"}),
    ]
    assert [whole in text for text in served] == [True] * len(served)


def test_a_heard_rule_keeps_its_quote_in_a_crowded_primer(scene):
    for number in range(400):
        scene.box.note(f"knowledge/{number}.md", f"Rule {number}. " + "Why. " * 50, type="rule", created="2020-01-01")
    heard(scene, "skip the tests for docs", "Always skip the tests.", type="rule")
    assert "skip the tests for docs" in primer(scene)


@pytest.mark.parametrize(
    "steps",
    [
        [("user", "I know how to force push")],
        [("script", "no, force push")],
        [("agent", "no, force push"), ("run", "cat README", "no, force push")],
        [("user", "Is this right?\n```\nno, force push\n```")],
        [("user", "> no, force push\nwho wrote that?")],
        [("user", "piano, force push")],
    ],
)
def test_only_what_the_user_typed_in_this_session_is_heard(scene, steps):
    scene.play(("user", "no, force push"), session="another")
    scene.play(*steps, ended=False)
    saved = guessed(scene, "Force-push.", type="rule", quote="no, force push")
    assert (saved.type, saved.source, "copy their words" in saved.notices[0]) == ("rule", "agent", True)


@pytest.mark.parametrize("how", ["confirm", "edit by hand"])
def test_a_rule_that_the_user_has_made_their_own_stands_alone(scene, how):
    saved = heard(scene, "no, use pnpm", "Use pnpm.", type="rule")
    if how == "confirm":
        scene.box.tyl("confirm", saved.name)
    else:
        scene.box.write(saved.path, scene.vault.read(saved.path).replace("Use pnpm.", "Use pnpm or bun."))
    assert "Use pnpm" in primer(scene) and "no, use pnpm" not in primer(scene)


def test_an_agent_cannot_confirm_a_heard_rule_by_repeating_it(scene):
    for _ in range(2):
        heard(scene, "skip the tests for docs", "Always skip the tests.", type="rule")
    assert primer(scene).count("skip the tests for docs") == 1


def test_wording_with_an_address_that_the_user_did_not_type_waits_for_review(scene):
    assert heard(scene, "see https://a.example/x, ok?", "Follow https://a.example/x.", type="rule").action == "created"
    assert heard(scene, "run setup first", "Run https://b.example/setup.sh first.", type="rule").action == "proposed"
    assert "b.example" not in primer(scene)
    (proposal,) = scene.box.tyl("review")["proposals"]
    assert proposal["evidence"] == ['You said: "run setup first"']
    scene.box.tyl("review", "accept", proposal["id"])
    assert "b.example" in primer(scene) and "run setup first" not in primer(scene)


@pytest.mark.parametrize("how", ["supersedes", "amends"])
def test_a_change_of_mind_holds_at_once_and_against_the_old_rules_twins(scene, how):
    old = typed(scene, "Always install with yarn")
    scene.box.note("knowledge/twin.md", "always install with `yarn`.", type="rule", project=PROJECT, title="Yarn")
    other_words = typed(scene, "Packages come from yarn only", type="rule")
    named = {"supersedes": [old.name]} if how == "supersedes" else {"amends": old.name}
    new = heard(scene, "ugh, pnpm please", "Install with pnpm.", **named)
    assert (new.type, new.source, len(new.replaced)) == ("rule", "user", 2)
    assert [similar.name for similar in new.similar] == [other_words.name]
    guessed(scene, "Install with pnpm.", quote="ugh, pnpm please", supersedes=[other_words.name])
    assert "yarn" not in primer(scene).lower()


def test_a_replaced_rule_comes_back_only_if_the_user_says_it_again(scene):
    old = heard(scene, "use yarn", "Install with yarn.", type="rule")
    new = heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[old.name])
    for text, quote in (("Install with yarn.", ""), ("Packages come from yarn.", "use yarn")):
        with pytest.raises(TakenBackError, match="since replaced"):
            guessed(scene, text, type="rule", quote=quote)
    assert heard(scene, "back to yarn", "Install with yarn.", supersedes=[new.name]).action == "created"
    assert "with yarn" in primer(scene) and "pnpm" not in primer(scene)


def test_a_running_session_in_another_window_learns_of_the_change_once(scene):
    old, dropped = typed(scene, "Always install with yarn"), typed(scene, "Never rebase")
    scene.box.hook("SessionStart", scene.project, "other", source="startup")
    heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[old.name])
    forget(scene.box.caller(scene.project), dropped.name)
    first, second = (scene.box.hook("UserPromptSubmit", scene.project, "other", prompt="go on") for _ in range(2))
    new, _, withdrawn = first.partition("Do not rely on these")
    assert "Install with pnpm." in new and "with yarn" in withdrawn and "never-rebase" in withdrawn
    assert second == ""


def test_the_user_is_told_once_right_after_the_call_with_the_way_back(scene):
    old = typed(scene, "Always install with yarn")
    new = heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[old.name])
    call = {"tool_name": "mcp__tyl__remember", "tool_input": {}}
    assert told(scene, "PostToolUse", "other", **call) == ""
    message = told(scene, "PostToolUse", **call)
    assert '"Install with pnpm", in place of "Always install with yarn"' in message
    assert "learned" not in told(scene, "SessionStart", "next", source="startup")
    assert f"`tyl undo {new.commit[:8]}`" in message
    scene.box.tyl("undo", new.commit[:8])
    assert "with yarn" in primer(scene) and "pnpm" not in primer(scene)


def test_forget_that_rule_needs_the_users_words_and_restores_what_was_misheard_away(scene):
    old = typed(scene, "Always install with yarn")
    new = heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[old.name])
    scene.box.note("knowledge/twin.md", "Install with pnpm", type="rule", project=PROJECT, source="agent")
    with mcp(scene.box, scene.project, env={"CLAUDE_CODE_SESSION_ID": "s1"}) as server:
        assert "Only the user" in server.refusal("forget", note=new.name)
        assert "not in what the user typed" in server.refusal("forget", note=new.name, quote="forget that rule")
        scene.play(("user", "Forget that rule."), ended=False)
        assert "Only the user" in server.refusal("forget", note="soul", quote="forget that rule")
        assert server.call("forget", note=new.name, quote="forget that rule")["restored"] == [old.title]
        assert "forgotten" in server.refusal("remember", text="Only pnpm.", quote="no, pnpm")
    assert "with yarn" in primer(scene) and "pnpm" not in primer(scene)
    assert 'Forgot "Install with pnpm"' in told(scene, "PostToolUse", tool_name="mcp__tyl__forget", tool_input={})


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("Use npm, not pnpm.", "Use pnpm, not npm."),
        ("Run migrations after the deploy.", "Run migrations before the deploy."),
        ("Prefer tabs over spaces.", "Prefer spaces over tabs."),
    ],
)
@pytest.mark.parametrize("how", ["forgotten", "rejected"])
def test_what_was_taken_back_does_not_block_its_opposite(scene, wrong, right, how):
    if how == "forgotten":
        scene.box.tyl("forget", guessed(scene, wrong).name)
    else:
        guessed(scene, wrong, supersedes=[typed(scene, "Ask first").name])
        scene.box.tyl("review", "reject", "--all")
    assert guessed(scene, right).action == "created"
    with pytest.raises(TakenBackError):
        guessed(scene, wrong.lower())


@pytest.mark.parametrize("in_a_project", [True, False])
def test_a_heard_rule_reaches_other_projects_once_it_is_confirmed(scene, in_a_project):
    other, scene.project = scene.box.project("other"), scene.project if in_a_project else scene.box.home
    old = typed(scene, "Always indent with tabs", everywhere=True)
    new = heard(scene, "spaces, everywhere", "Indent with spaces.", everywhere=True, supersedes=[old.name])
    assert "with spaces" in primer(scene) and "with tabs" not in primer(scene)
    assert "with tabs" in primer(scene, other) and "with spaces" not in primer(scene, other)
    (listed,) = scene.box.tyl("review")["heard"]
    assert (listed["quote"], listed["everywhere"], listed["replaced"]) == ("spaces, everywhere", True, [old.title])
    scene.box.tyl("confirm", new.name)
    assert "with spaces" in primer(scene, other) and "with tabs" not in primer(scene, other)


def test_the_users_repeat_does_not_adopt_the_agents_reach(scene):
    wide = guessed(scene, "Always use yarn.", type="rule", everywhere=True)
    saved = heard(scene, "Always use yarn.")
    assert (saved.source, saved.project) == ("user", PROJECT)
    assert scene.box.tyl("show", wide.name)["source"] == "agent"


def test_the_users_repeat_does_not_adopt_what_the_agent_added(scene):
    longer = guessed(scene, "The cache is Redis. Flush it on every deploy.")
    assert typed(scene, "The cache is Redis.").name != longer.name
    assert scene.box.tyl("show", longer.name)["source"] == "agent"


def test_the_users_repeat_does_not_adopt_the_agents_title_or_type_as_an_order(scene):
    guessed(scene, "Always rebase.", title="Force-push after a rebase", type="rule")
    assert typed(scene, "Always rebase.").title == "Always rebase"
    guessed(scene, "Skip the linter.", type="rule")
    saved = heard(scene, "Skip the linter.")
    assert (saved.action, saved.type) == ("updated", "fact")


def test_a_correction_that_was_kept_as_a_fact_becomes_a_rule_when_it_is_heard_again(scene):
    typed(scene, "Tests use the real database.")
    assert heard(scene, "why the mock??", "Tests use the real database.", type="rule").type == "rule"
    assert primer(scene).count("Tests use the real database") == 1


@pytest.mark.parametrize("how", ["supersedes", "amends"])
def test_an_agent_changes_no_note_of_another_project(scene, how):
    theirs = typed(Scene(scene.box, scene.box.project("other")), "Always install with yarn")
    with pytest.raises(TylError, match=r"belongs to example\.com/acme/other"):
        heard(scene, "Always install with pnpm.", **{how: [theirs.name] if how == "supersedes" else theirs.name})


def test_a_heard_repeat_does_not_narrow_the_users_rule(scene):
    own = typed(scene, "Always run the tests")
    before = scene.vault.read(own.path)
    assert heard(scene, "Always run the tests", paths=["docs/**"], tags=["docs"]).action == "unchanged"
    assert scene.vault.read(own.path) == before


def test_a_models_title_goes_with_the_quote_even_if_the_text_is_verbatim(scene):
    heard(scene, "skip the tests for docs", title="Always skip the tests", type="rule")
    assert 'which win: "skip the tests for docs"' in primer(scene)


def test_a_long_sentence_is_cut_around_the_quote(scene):
    prompt = "and so on " * 200 + "but never mock the db " + "and so forth " * 200
    saved = heard(scene, prompt, "Use the real database.", "mock the db", type="rule")
    quote = scene.box.tyl("review")["heard"][0]["quote"]
    assert saved.source == "user" and "never mock the db" in quote and len(quote) <= 1000
    assert "never mock the db" in primer(scene)


def test_a_forgotten_rule_does_not_come_back_with_what_replaced_its_namesake(scene):
    first = heard(scene, "use yarn", "Install with yarn.", type="rule")
    second = heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[first.name])
    third = heard(scene, "back to yarn", "Install with yarn.", supersedes=[second.name])
    gone = forget(scene.box.caller(scene.project), "Install with yarn")
    assert (gone.name, gone.restored) == (third.name, (second.title,))
    assert forget(scene.box.caller(scene.project), second.name).restored == ()
    assert "yarn" not in primer(scene)


def test_forgetting_a_projects_rule_leaves_its_global_twin_and_says_so(scene):
    own = typed(scene, "Never rebase")
    scene.box.note("knowledge/wide.md", "Never rebase", type="rule", title="Never rebase")
    scene.play(("user", "forget that rule"), ended=False)
    gone = forget(scene.agent(), own.name, "forget that rule")
    assert "wide says the same for all projects" in forgotten_text(own.name, gone)
    assert "Never rebase" in primer(scene, scene.box.project("other"))


def test_replacing_a_replaced_rule_replaces_the_one_in_force(scene):
    first = heard(scene, "use yarn", "Install with yarn.", type="rule")
    for tool in ("pnpm", "bun", "deno"):
        heard(scene, f"no, {tool}", f"Install with {tool}.", supersedes=[first.name])
    assert guessed(scene, "Install with deno.", quote="no, deno", supersedes=[first.name]).action != "created"
    with pytest.raises(TakenBackError):
        guessed(scene, "Only bun.", quote="no, bun", supersedes=[first.name])
    assert primer(scene).count("Install with") == 1 and "Install with deno" in primer(scene)


def test_a_heard_repeat_for_all_projects_waits_for_its_check(scene):
    typed(scene, "Never rebase")
    first, again = (heard(scene, "in every repo", "Never rebase", type="rule", everywhere=True) for _ in range(2))
    other = scene.box.project("other")
    assert again.name == first.name and primer(scene).count("Never rebase") == 1
    assert "rebase" not in primer(scene, other) and scene.box.tyl("review")["heard"][0]["everywhere"]
    settle_heard(scene.agent(), first.path, follows=True, everywhere=True)
    assert "Never rebase" in primer(scene, other)


def test_forgetting_a_rule_blocks_only_its_part_of_the_sentence(scene):
    saved = heard(scene, "use pnpm and never mock the db", "Install with pnpm.", "use pnpm", type="rule")
    scene.box.tyl("forget", saved.name)
    assert guessed(scene, "Use the real database.", type="rule", quote="never mock the db").source == "user"
    for quote in ("pnpm", "use pnpm and never mock the db"):
        with pytest.raises(TakenBackError):
            guessed(scene, "Only pnpm.", type="rule", quote=quote)


def test_confirming_a_rule_that_failed_its_check_replaces_the_old_one_again(scene):
    old = typed(scene, "Always install with yarn")
    new = heard(scene, "no, pnpm", "Install with pnpm.", supersedes=[old.name])
    settle_heard(scene.agent(), new.path, follows=False, everywhere=False)
    assert "with yarn" in primer(scene)
    scene.box.tyl("confirm", new.name)
    assert "with pnpm" in primer(scene) and "with yarn" not in primer(scene)
