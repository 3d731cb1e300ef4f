"""What is taken out of a session's text before it is written."""

import re

from tyl.host.secrets.redact import redact, redact_private
from tyl.storage.store.vault import Vault

OWN_TOOLS = "mcp__tyl__"
_FENCE = "<tyl-notes"
_REDACTED_WHOLE = 100_000  # characters
_MARGIN = 20_000  # characters; more than the longest private key


def clean(text: str, limit: int) -> tuple[str, bool]:
    """The text to keep, and whether some was cut. Its start and its end are kept, since errors come last."""
    if not text:
        return "", False
    if "\0" in text[:limit]:
        return f"[{len(text)} characters of binary data clipped]", True
    text = without_own_notes(text)
    if len(text) > _REDACTED_WHOLE:
        text = redact_private(text)  # of any length, unlike a credential
    if len(text) > _REDACTED_WHOLE:
        # Far more is redacted than is kept, and the rest is dropped, since a cut may go through a credential.
        start = redact(text[: _REDACTED_WHOLE // 2]).text[:-_MARGIN]
        end = redact(text[-_REDACTED_WHOLE // 2 :]).text[_MARGIN:]
    else:
        text = start = end = redact(text).text
        if len(text) <= limit:
            return text, False
    start, end = start[: limit // 2], end[-limit // 2 :]
    return f"{start}\n[{len(text) - len(start) - len(end)} characters clipped]\n{end}", True


def reads_memory(vault: Vault, tool: str, command: str) -> bool:
    """Whether a call's result comes from tyl or its vault, and so must not be learned again."""
    if tool.startswith(OWN_TOOLS):
        return True
    if "tyl" not in command and vault.root.name not in command:
        return False
    runs_tyl = r"""(?<![\w.-])tyl(?:\.exe)?["']?[ \t]+[a-z]"""
    names_vault = rf"(?:{re.escape(str(vault.root))}|(?:~|\$HOME)/{re.escape(vault.root.name)})(?![\w.-])"
    return bool(re.search(f"{runs_tyl}|{names_vault}", command))


def without_own_notes(text: str) -> str:
    return re.sub(rf"(?s){_FENCE}[\s>].*?(?:</tyl-notes>|\Z)", "", text) if _FENCE in text else text
