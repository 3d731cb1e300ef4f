"""What the user is still to be told about their rules. Each piece is a file, which one hook takes and deletes."""

import json
import os
import time
from contextlib import suppress
from pathlib import Path

from tyl.host import local_state
from tyl.host.files import write_atomic
from tyl.vault.vault import Caller, Vault
lazy from tyl.host.messages import one_line

MOST_TOLD = 3
TITLE_WIDTH = 120


def news_folder(vault: Vault) -> Path:
    return vault.state / local_state.NEWS


def announce(caller: Caller, text: str, path: str = "") -> None:
    """With `path`, only while that note is there."""
    announce_in(caller.vault, caller.serving_ids[0], text, path, caller.author.session)


def announce_in(vault: Vault, project: str, text: str, path: str, session: str | None = None) -> None:
    """Without a project, wherever the user works next."""
    piece = {"text": text, "path": path, "session": session, "project": project}
    with suppress(OSError):
        write_atomic(news_folder(vault) / str(time.time_ns()), json.dumps(piece), durable=False, mode=0o600)


def quoted(title: str) -> str:
    return f'"{one_line(title, TITLE_WIDTH)}"'


def take_news(caller: Caller, *, own_session: bool) -> str:
    """All of this project's, or only what came from the caller's session."""
    folder, texts = news_folder(caller.vault), []
    for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
        with suppress(OSError, ValueError):
            piece = json.loads((folder / name).read_bytes())
            is_own = piece["session"] == caller.author.session
            if name.isdecimal() and (is_own or (not own_session and piece["project"] in ("", *caller.serving_ids))):
                (folder / name).unlink()  # of several hooks at once, one succeeds
                if (caller.vault.root / piece["path"]).exists():
                    texts.append(piece["text"])
    untold = len(texts) - MOST_TOLD
    earlier = [f"{untold} more changes to your rules are in `tyl review`"] if untold > 0 else []
    return " · ".join([*texts[-MOST_TOLD:], *earlier])
