"""A list shows titles, which are often the whole advice, so it marks those that no longer hold."""

AUTH = "def {}(key):\n    return key in KEYS and len(key) == 32\n"


def test_lists_mark_stale_and_retired_notes(box):
    app = box.project(files={"auth.py": AUTH.format("validate_key")})
    rule = box.tyl("remember", "Always call `validate_key()`", cwd=app)["name"]
    box.note("knowledge/old.md", "# Jobs are queued in Redis", status="superseded")
    assert "stale" not in box.run("tyl", "rules", cwd=app).stdout
    box.write("auth.py", AUTH.format("check_auth"), app)
    box.commit(app)
    marks = {row.split()[-2]: row.split()[-1] for row in box.run("tyl", "list", cwd=app).stdout.splitlines()}
    assert (marks[rule], marks["old"]) == ("stale", "superseded")
    assert "renamed to `check_auth`" in box.tyl("rules", cwd=app)["rules"][0]["warnings"][0]
