"""Which of the team's rules a client has loaded itself, through tyl's block in `AGENTS.md`."""

import os
from contextlib import suppress
from functools import cached_property

from tyl.drift.instruction_pages import CODEX_BYTES, pages_in
from tyl.host import git
from tyl.host.errors import TylError
from tyl.primer.client_loading import loads_itself
from tyl.share.agents_block import AGENTS_FILE, block_span, read_inside, real_name, rule_text
from tyl.vault.notes.note import SHARED_FOLDER, Note
from tyl.vault.shown import primed_at
from tyl.vault.vault import Caller


class LoadedBlock:
    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def file_with(self, note: Note) -> str:
        """Empty unless the agent has the rule as it stands. One that was pulled during the session is news."""
        if note.type != "rule" or not self._rules or rule_text(note) not in self._rules:
            return ""
        with suppress(OSError):
            if 0 < self._primed < os.path.getmtime(self._caller.vault.root / note.path):
                return ""
        return AGENTS_FILE

    @cached_property
    def _primed(self) -> float:
        return primed_at(self._caller.vault, self._caller.author.session)

    @cached_property
    def _rules(self) -> set[str]:
        vault, client, start = self._caller.vault, self._caller.author.client, self._caller.start
        if not (vault.shared and start and start.is_relative_to(root := vault.shared.root)):
            return set()
        try:
            name, text = real_name(root, AGENTS_FILE), read_inside(root, AGENTS_FILE)
            span = block_span(text)
        except TylError:  # `tyl drift` reports it
            return set()
        if not any(
            page.path == name and loads_itself(client, root, start, page) for page in pages_in(vault, root, [""])
        ):
            return set()
        loaded = git.decode(git.encode(text)[:CODEX_BYTES]) if client == "codex" else text
        return {row.rpartition(f" (`{SHARED_FOLDER}/")[0] for row in loaded.split("\n")[span.start : span.stop]}
