import json

from tests.dream.dreaming import accept_all, blocks, dreamt, model, plant
from tyl.dream.phases import Phase
from tyl.guards.triggers import stopping_triggers
from tyl.vault.notes.reader import read_note


def test_a_dream_proposes_triggers_for_the_users_rules_and_asks_about_each_only_once(box):
    rule = plant(box, "pnpm", "Install with pnpm.", type="rule", source="user", loaded_by=["codex"])
    plant(box, "brief", "Answer briefly.", type="rule", source="user")
    plant(box, "guarded", "Never stash.", type="rule", source="user", on_command=["git stash"])
    plant(box, "guess", "Prefer tabs.", type="rule")
    with model(box, triggers=[("pnpm", {"on_command": ["npm install"]})]) as requests:
        (proposal,) = dreamt(box, phase=Phase.NREM).proposals
        assert proposal.kind == "trigger" and "on_command" not in rule.read_text()
        accept_all(box)
        assert not dreamt(box, phase=Phase.NREM).proposals
    assert [len(shown) for shown in map(blocks, requests) if "RULE 1" in shown] == [2]
    assert stopping_triggers(read_note(rule.name, rule.read_bytes())).on_command == ["npm install"]


def test_a_rule_of_an_instruction_file_guards_until_it_leaves_that_file(box):
    project = box.project(files={"CLAUDE.md": "- Be brief.\n- Install with pnpm.\n"})
    box.tyl("import", "instructions", cwd=project)
    with model(box, triggers=[("pnpm", {"on_command": ["npm install"]})]):
        dreamt(box, phase=Phase.NREM)
    accept_all(box)

    def answer(session):
        call = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm install"}}
        return box.run("tyl", "hook", stdin=json.dumps(call | {"session_id": session, "cwd": str(project)})).stdout

    assert "deny" in answer("first")
    box.write("CLAUDE.md", "- Be brief.\n", project)
    assert answer("second") == ""
    box.settle()
