def test_recall_prints_confident_hits_whole_and_weak_ones_on_one_line(box):
    best = box.tyl("remember", "Jobs are queued in Postgres. Redis lost them on restart.")
    weak = box.tyl("remember", "The office plants need water. Odd jobs like this one fall to whoever is first in.")
    whole, _, weaker = box.run("tyl", "recall", "jobs queued in Postgres").stdout.partition("Weaker:\n")
    assert best["name"] in whole and "Redis lost them" in whole
    assert f"  The office plants need water  {weak['name']}" in weaker.splitlines()
    assert "Odd jobs" not in weaker
