from tests.harness.mcp_client import mcp
from tyl.mind.memos import Priority, is_for, send_memo
from tyl.primer.just_in_time import for_prompt
from tyl.primer.session_start import build_primer


def listed(machine, *options):
    return [(memo["title"], memo["read"]) for memo in machine.tyl("memo", "list", *options)["memos"]]


def test_a_memo_is_in_each_machines_primer_until_it_is_read_there(box, desktop, sync):
    sent = box.tyl("memo", "send", "Staging is down", "Use the local database.", "--type", "warning")
    sync()
    assert "Staging is down: Use the local database." in desktop.tyl("primer")["text"]
    opened = desktop.tyl("memo", "read", "staging is down")
    assert (opened["body"], opened["sender"], opened["type"]) == ("Use the local database.", "laptop", "warning")
    assert "Staging" not in desktop.tyl("primer")["text"]
    sync()
    assert (listed(desktop), listed(box)) == ([("Staging is down", True)], [("Staging is down", False)])
    assert box.tyl("memo", "read", sent["name"])["read_by"] == ["desktop", "laptop"]
    head = box.git("rev-parse", "HEAD")
    box.tyl("memo", "read", sent["name"])
    assert box.git("rev-parse", "HEAD") == head


def test_a_memo_for_one_machine_reaches_no_other(box, desktop, sync):
    send_memo(box.caller(), "For the desk", "", to="Desktop")
    (notice,) = send_memo(box.caller(), "For the server", "", to="server").notices
    sync()
    assert "No machine called server" in notice
    assert listed(desktop) == [("For the desk", False)] and len(listed(desktop, "--all")) == 2
    assert "For the" not in box.tyl("primer")["text"]
    assert is_for("build", "build-3f2a") and not is_for("build", "build-server")


def test_the_primer_has_the_most_pressing_and_a_late_one_comes_with_the_next_prompt(box, agent):
    send_memo(box.caller(), "Rotate the keys", "", priority=Priority.HIGH)
    for number in range(4):
        send_memo(box.caller(), f"Chore {number}", "")
    primer = build_primer(agent)
    assert "Unread memos (3 of 5)" in primer.parts[0] and "read:\n- Rotate the keys" in primer.parts[0]
    assert for_prompt(agent, "carry on", primer.notes).text == ""
    late = send_memo(box.caller(), "Do not deploy", "", "urgent")
    assert for_prompt(agent, "carry on", primer.notes).notes == (late.path,)
    assert box.tyl("show", late.name)["priority"] == "urgent"


def test_promoting_makes_a_lasting_note_and_resolves_the_memo(box):
    app = box.project()
    memo = box.tyl("memo", "send", "Queue choice", "-", stdin="We chose SQS over Kafka, for its price.")
    assert "Only the user" in box.fails("memo", "promote", memo["name"], env={"CLAUDECODE": "1"})
    note = box.tyl("show", box.tyl("memo", "promote", "Queue choice", "--type", "decision", cwd=app)["name"])
    assert (note["type"], note["project"], note["links"]) == ("decision", "example.com/acme/app", [memo["name"]])
    assert listed(box) == [] and "Unread" not in (primer := box.tyl("primer", cwd=app)["text"]) and "SQS" in primer
    assert "already resolved" in box.fails("memo", "promote", memo["name"])


def test_agents_send_list_and_read_through_mcp(box):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    with mcp(box) as server:
        sent = server.call("memos", action="send", subject=f"Key {token}", body=f"Use {token}", priority="urgent")
        (memo,) = server.call("memos")["memos"]
        assert (memo["name"], memo["source"], memo["priority"], memo["read"]) == (
            sent["name"],
            "agent",
            "urgent",
            False,
        )
        assert server.call("memos", action="read", memo=sent["name"])["read"]
        assert "needs `memo`" in server.refusal("memos", action="read")
        assert "No note" in server.refusal("memos", action="read", memo="soul")
        assert "no subject" in server.refusal("memos", action="send", body="Hello")
    assert token not in box.git("log", "-p")
