"""The draft that a killed write leaves beside a note does not stay."""

from tyl.host.files import draft_beside
from tyl.vault.hand_edits import commit_hand_edits
from tyl.vault.vault import Vault


def test_a_purge_and_a_sessions_end_remove_it(box):
    note = box.tyl("remember", "The walrus merger closes in March")
    draft = draft_beside(box.vault / note["path"])
    for tidy in (lambda: commit_hand_edits(Vault(box.vault)), lambda: box.tyl("purge", note["name"])):
        draft.write_text("The walrus merger closes in March")
        tidy()
        assert not draft.exists()
