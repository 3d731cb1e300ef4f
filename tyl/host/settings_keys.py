"""Find the keys in a settings file that tyl would pass over."""

from collections.abc import Iterator, Mapping
from difflib import get_close_matches

from tyl.host.errors import TylError
from tyl.host.settings import Settings

# Each setting has a value of its type, and each table its keys. `*` stands for names that the user chooses.
Keys = Mapping[str, "Keys | bool | int | float | str | list[str]"]

MACHINE_KEYS: Keys = {
    "vault": "",
    "model": "",
    "llm": "",
    "llm_url": "",
    "llm_model": "",
    "llm_timeout": 0.0,
    "daily_calls": 0,
    "daily_dollars": 0.0,
    "llm_models": {
        name: {"haiku": "", "sonnet": "", "opus": ""}
        for name in ("anthropic", "openai", "claude-code", "codex", "gemini", "copilot", "opencode")
    },
    "projects": {"*": ""},
}
VAULT_KEYS: Keys = {
    "format": 0,
    "folder": "",
    "include": [],
    "mind": True,
    "aliases": {"*": []},
    "people": {"passphrase": ""},
    "dream": {"auto_accept": []},
    "site": {"title": "", "folders": [], "tags": [], "types": [], "projects": []},
}


def settings_problems(settings: Settings, known: Keys) -> list[str]:
    """A sentence for each key that is unknown, in the wrong place or of the wrong type."""
    try:
        return list(_problems(settings, (), known, known))
    except TylError as error:
        return [str(error)]


def _problems(settings: Settings, table: tuple[str, ...], known: Keys, top: Keys) -> Iterator[str]:
    for name in settings.keys(table):
        key = (*table, name)
        named = f"`{'.'.join(key)}` in {settings.path}"
        if table and name in top and name not in known and not isinstance(top[name], Mapping):
            yield f"{named} has no effect there; move `{name}` above the first [table]."
        elif (kind := known.get(name, known.get("*"))) is None:
            yield f"{named} is not a setting; {_advice(name, known)}."
        else:
            try:
                if isinstance(kind, Mapping):
                    yield from _problems(settings, key, kind, top)
                else:
                    settings.get(key, kind)  # type: ignore[type-var]
            except TylError as error:
                yield str(error)


def _advice(name: str, known: Keys) -> str:
    if close := get_close_matches(name.lower(), known, 1):
        return f"write `{close[0]}`"
    for file, keys in (("config.toml", MACHINE_KEYS), ("tyl.toml", VAULT_KEYS)):
        if name in keys and keys is not known:
            return f"it belongs in {file}"
    return f"remove it, or use one of {', '.join(known)}"
