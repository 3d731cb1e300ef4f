def test_a_note_is_filtered_and_counted_in_each_of_its_federations(box):
    box.note("knowledge/both.md", "The otter release plan", federations=["shared"])
    box.note("knowledge/one.md", "The otter database")
    assert [hit["name"] for hit in box.tyl("recall", "otter", "--federation", "shared")["results"]] == ["both"]
    assert {note["name"] for note in box.tyl("list", "--federation", "knowledge")["notes"]} == {"both", "one"}
    counts = box.tyl("status")["federations"]
    assert (counts["knowledge"], counts["shared"], counts["identity"]) == (2, 1, 1)
