"""Everything that tyl keeps under a vault's `.git/tyl/`, and what a purge does to it. None of it syncs.

An entry's name is written here and nowhere else: use `vault.state / local_state.JOBS`.
"""

from pathlib import Path

FOLDER = "tyl"
DELETED, SIFTED, KEPT = "deleted", "sifted", "kept"
ON_PURGE: dict[str, str] = {}


def _entry(name: str, on_purge: str) -> str:
    ON_PURGE[name] = on_purge
    return name


def deleted_on_purge(state: Path) -> list[Path]:
    return [state / name for name, on_purge in ON_PURGE.items() if on_purge == DELETED]


# Purge deletes these whole, since they may quote any note.
INDEX = _entry("index", DELETED)  # all that is derived: notes, code, drift's verdicts and polished exports
WATCHED_FILES = _entry("watched-files", DELETED)  # the files and patterns that notes are about
TRIGGERS = _entry("triggers", DELETED)  # the calls that notes are about
NEWS = _entry("news", DELETED)  # changes to rules that the user has yet to be told of
DAMAGED = _entry("damaged", DELETED)  # what a repair took out of `.git`
COMMANDS = _entry("commands", DELETED)  # the uncommitted notes as they were before an agent's command
DREAM_ANSWERS = _entry("dream-answers", DELETED)  # a model's answers, until they have become proposals

# Purge takes out of these only what it purges.
EVENTS = _entry("events", SIFTED)  # captured sessions, what each was shown, and their search index
HELD_SAVES = _entry("held-saves", SIFTED)  # saves that the gate held back, until it lets them out
HELD_LINES = _entry("held-lines", SIFTED)  # lines of logs that a push had to leave out, until their hold ends
UNSAVED = _entry("unsaved", SIFTED)  # edits that could not be saved, by the note's file name

# Purge first commits the saves that wait in these, which empties them.
SAVES = _entry("saves", KEPT)  # each save, until it is committed
STAGING = _entry("staging", KEPT)  # drafts of git's index

# These hold no note's text.
SETTINGS = _entry("local.toml", KEPT)  # this clone's own
JOBS = _entry("jobs", KEPT)  # what waits for the worker
WAKE = _entry("wake", KEPT)  # the worker should be started
HELD = _entry("held", KEPT)  # the owners whose sessions and notes wait
HELD_NOTES = _entry("held-notes", KEPT)  # the project that holds each note back, by hashes of its path and text
HELD_COMMANDS = _entry("held-commands", KEPT)  # when and where each running command of an agent began
ORIGINS = _entry("origins", KEPT)  # the projects in which agents made the saves that are yet to be pushed
RUNNING = _entry("running", KEPT)  # a mark for each git that may hold a lock
CLONING = _entry("cloning", KEPT)  # the first clone has not finished
ARRIVING = _entry("arriving", KEPT)  # the commit whose files a pull is writing
LAST_SYNC = _entry("last-sync.json", KEPT)  # when sync last worked, and why it last failed
PURGED = _entry("purged.json", KEPT)  # the hashes by which a purged note is known if it comes back
FOLLOWED = _entry("followed", KEPT)  # the purges and erasures for which this clone has been cleared
PRUNE = _entry("prune", KEPT)  # git may still store commits that were erased
DREAMED = _entry("dreamed", KEPT)  # its time is that of the last dream
PROPOSALS_WAITING = _entry("proposals.waiting", KEPT)  # there is something to review
PROPOSALS_REMINDED = _entry("proposals.reminded", KEPT)  # its time is that of the last reminder

# Locks, which are empty.
WRITE_LOCK = _entry("write.lock", KEPT)
INDEX_LOCK = _entry("index.lock", KEPT)
SYNC_LOCK = _entry("sync.lock", KEPT)
WORKER_LOCK = _entry("worker.lock", KEPT)
DRIFT_LOCK = _entry("drift.lock", KEPT)
DREAM_LOCK = _entry("dream.lock", KEPT)
CRYSTALLIZE_LOCK = _entry("crystallize.lock", KEPT)
IMPORT_LOCK = _entry("import.lock", KEPT)
