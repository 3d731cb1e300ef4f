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
