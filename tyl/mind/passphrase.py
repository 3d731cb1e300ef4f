"""The passphrase that keeps notes about people from agents on machines where it has not been given."""

import hashlib
import hmac
import os
import re
import unicodedata

from tyl.host.errors import TylError
from tyl.vault.commits import Change, save, writing
from tyl.vault.vault import SETTINGS_FILE, Caller, require_person

SHORTEST = 8
_KEY, _VERIFIED = "people.passphrase", "people_verified"
_COST = 17  # N = 2^17 with r = 8 and p = 1, which takes 128 MB
_FORM = rf"scrypt:{_COST}:([0-9a-f]{{32}}):[0-9a-f]{{64}}"


def set_passphrase(caller: Caller, passphrase: str | None) -> None:
    """None removes it. This machine stays verified, and every other must be verified anew."""
    require_changeable(caller)
    if passphrase is not None and len(passphrase.strip()) < SHORTEST:
        raise TylError(f"The passphrase has fewer than {SHORTEST} characters; choose a longer one.")
    vault, stored = caller.vault, None if passphrase is None else _hashed(passphrase, os.urandom(16))
    with writing(vault):
        vault.settings.forget()
        if stored or vault.settings.get(_KEY, ""):
            change = Change(f"{'Set' if stored else 'Remove'} the passphrase for people", "passphrase", caller.author)
            save(vault, {SETTINGS_FILE: vault.settings.changed(_KEY, stored)}, change)
            vault.settings.forget()
            vault.local.set(_VERIFIED, stored)


def require_changeable(caller: Caller) -> None:
    require_person(caller, "set the passphrase")
    if caller.vault.people_locked:
        raise TylError("A passphrase is already set; give it to `tyl people verify` before you change it.")


def require_verifiable(caller: Caller) -> None:
    require_person(caller, "give the passphrase")
    if not caller.vault.settings.get(_KEY, ""):
        raise TylError("No passphrase is set, so nothing is locked; `tyl people passphrase` sets one.")


def verify(caller: Caller, passphrase: str) -> None:
    require_verifiable(caller)
    stored = caller.vault.settings.get(_KEY, "")
    if not (parts := re.fullmatch(_FORM, stored)):
        raise TylError(
            f"`{_KEY}` in {SETTINGS_FILE} is no hash that tyl made; delete it, and set the passphrase again."
        )
    if not hmac.compare_digest(_hashed(passphrase, bytes.fromhex(parts[1])), stored):
        raise TylError("That is not the passphrase; try again.")
    caller.vault.local.set(_VERIFIED, stored)


def _hashed(passphrase: str, salt: bytes) -> str:
    # Keyboards differ in how they compose accents.
    secret = unicodedata.normalize("NFKC", passphrase.strip()).encode(errors="replace")
    digest = hashlib.scrypt(secret, salt=salt, n=2**_COST, r=8, p=1, maxmem=2**28, dklen=32)
    return f"scrypt:{_COST}:{salt.hex()}:{digest.hex()}"
