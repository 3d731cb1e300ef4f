from tyl.mind.reflections import add_entry, list_entries


def test_the_list_shows_each_measure_as_a_sparkline_oldest_first(box):
    add_entry(box.caller(), "A quiet day.", "", {"valence": 0.1}, "2025-01-02")
    add_entry(box.caller(), "It all broke.", "grim", {"valence": -1, "agency": 0}, "2025-01-01")
    saved = box.tyl("journal", "add", "Fixed at last.", "--mood", "relieved", "--valence", "1", "--agency", "1")
    assert saved["path"].startswith("journal/")
    assert box.run("tyl", "journal", "list").stdout.splitlines()[-2:] == [
        "agency   ▁·█  last 1",
        "valence  ▁▅█  last 1",
    ]
    (entry,) = box.tyl("journal", "list", "-n", "1")["entries"]
    assert (entry["mood"], entry["valence"], entry["entropy"]) == ("relieved", 1, None)


def test_a_measure_out_of_range_is_refused(box):
    for option, value in (("--agency", "7"), ("--entropy", "-0.1"), ("--valence", "nan")):
        assert "runs from" in box.fails("journal", "add", "Hm.", option, value, status=2)
    assert list_entries(box.caller()) == []


def test_an_entry_written_by_hand_counts_as_far_as_it_can_be_read(box):
    box.write("journal/day.md", "---\ntype: Journal\nAgency: 0,5\nvalence: good\nsalience: 9\nmood:\n---\nFine.\n")
    assert [entry[5:] for entry in list_entries(box.caller())] == [("", 0.5, None, None, None)]
