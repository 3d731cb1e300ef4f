from tests.dream.dreaming import APP, changed_outside_journal, model, plant, verdict

AUTH = "def {}(key):\n    digest = hash_key(key)\n    record = KEYS.get(digest)\n    return record and record.active\n"
OLD, NEW = "The dev server listens on port 8080", "The dev server listens on port 9090"
SCRIPT = {"verdicts": [verdict("contradict", OLD, NEW)]}


def by_subject(result):
    return {(proposal["kind"], min(proposal["notes"])[:5]): proposal["id"] for proposal in result["proposals"]}


def test_decisions_made_on_one_machine_hold_on_another(box, clone):
    app = box.project(files={"src/auth.py": AUTH.format("validate_key")})
    rule = box.tyl("remember", "Check API keys with `validate_key()` in src/auth.py.", cwd=app)
    box.write("src/auth.py", AUTH.format("verify_api_key"), app)
    box.commit(app, "Rename")
    for name, body in (("cache", "The build cache is wiped on Sundays."), ("queue", "Mail waits in a durable queue.")):
        plant(box, f"{name}-1", body, days=2, project=APP)
        plant(box, f"{name}-2", body, project=APP)
    plant(box, "ports-old", OLD, days=3)
    plant(box, "ports-new", NEW)
    plant(box, "modem", "The modem line hums.", days=500)
    plant(box, "forum", "The old forum was slow.", days=400)
    start = box.commit()

    with model(box, **SCRIPT):
        ids = by_subject(box.tyl("dream", cwd=app))

    assert list(ids)[:2] == [("repair", "check"), ("contradict", "ports")]
    assert set(list(ids)[2:]) == {("merge", "cache"), ("merge", "queue"), ("fade", "modem"), ("fade", "forum")}
    assert changed_outside_journal(box, start) == []

    box.tyl("review", "reject", ids["contradict", "ports"], ids["merge", "queue"], ids["fade", "forum"])
    assert changed_outside_journal(box, start) == []
    box.tyl("review", "accept", ids["fade", "modem"], ids["repair", "check"], ids["merge", "cache"])
    accepted = sorted([rule["path"], "knowledge/cache-1.md", "knowledge/cache-2.md", "knowledge/modem.md"])
    assert changed_outside_journal(box, start) == accepted
    assert "`verify_api_key()`" in box.tyl("show", rule["name"])["body"]
    assert box.tyl("drift", cwd=app)["findings"] == []
    box.tyl("sync")

    desktop = clone()
    # New words make the pair a new job for the model, so only the rejection can keep it away.
    plant(desktop, "ports-old", f"{OLD} locally", days=3)
    plant(desktop, "pager", "The pager has no battery.", days=400)
    start = desktop.commit()
    with model(desktop, **SCRIPT):
        assert list(by_subject(desktop.tyl("dream", cwd=app))) == [("fade", "pager")]
    assert changed_outside_journal(desktop, start) == []
    assert [each["machine"] for each in desktop.tyl("dream", "status")["dreams"]] == ["desktop", "laptop"]
    box.settle()
    desktop.settle()


def test_a_fact_that_holds_only_on_a_feature_branch_is_left_alone_on_main(box):
    app = box.project(files={"src/auth.py": AUTH.format("validate_key")})
    box.git("switch", "-qc", "feature", cwd=app)
    box.write("src/limits.py", "def throttle_requests(key):\n    return BUCKETS[key].take()\n", app)
    box.commit(app, "Add limits")
    box.tyl("remember", "Call `throttle_requests()` in src/limits.py before each query.", cwd=app)
    box.git("switch", "-q", "main", cwd=app)

    assert box.tyl("dream", cwd=app)["proposals"] == []
    box.settle()


def test_a_repair_never_makes_another_proposal_stale(box):
    app = box.project(files={"src/auth.py": AUTH.format("validate_key")})
    box.tyl("remember", "Check partner API keys with `validate_key()` in the gateway.", cwd=app)
    plant(box, "like", "The gateway checks partner API keys and validates tokens.", project=APP)
    assert [proposal["kind"] for proposal in box.tyl("dream", cwd=app)["proposals"]] == ["link"]
    box.write("src/auth.py", AUTH.format("verify_api_key"), app)
    box.commit(app, "Rename")

    assert box.tyl("dream", cwd=app)["proposals"][0]["kind"] == "repair"
    assert {each["outcome"] for each in box.tyl("review", "accept", "--all")["proposals"]} == {"accepted"}
    box.settle()
