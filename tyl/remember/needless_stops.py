"""A trigger that the agent goes past time after time stops right calls, so from then on it only shows its rule."""

from collections.abc import Sequence

from tyl.guards.catches import Catch, all_catches
from tyl.guards.triggers import TOO_BROAD, listed, stopping_triggers
from tyl.host import clock
from tyl.host.messages import one_line
from tyl.remember.news import announce_in, quoted
from tyl.vault.commits import Change, edited, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index
from tyl.vault.notes.note import Note
from tyl.vault.vault import SYSTEM, Vault

IN_A_ROW = 15


def is_needless(went_ahead: Sequence[bool]) -> bool:
    """By what followed each of a trigger's stops, oldest first."""
    return len(went_ahead) >= IN_A_ROW and all(went_ahead[-IN_A_ROW:])


def end_needless_stops(vault: Vault) -> None:
    stops: dict[tuple[str, str], list[Catch]] = {}
    for catch in all_catches(vault):
        stops.setdefault((catch.note, catch.trigger), []).append(catch)
    for (name, trigger), catches in stops.items():
        if is_needless([catch.went_ahead for catch in catches]):
            _only_show(vault, name, trigger, since=clock.seconds(catches[-IN_A_ROW].time))


def _only_show(vault: Vault, name: str, trigger: str, since: float) -> None:
    """Not if the rule was changed `since`: that may have been to let the trigger stop calls again."""

    def rules(index: Index) -> list[Note]:
        notes = filter(None, map(index.note, index.files_named(name)))
        return [note for note in notes if any(trigger in each for each in stopping_triggers(note)) and not note.pinned]

    with writing(vault):
        for rule in read_index(vault, rules):
            if int(vault.file(rule.path).stat().st_mtime) > since:
                continue
            text = edited(vault, rule.path, {TOO_BROAD: [*listed(rule.properties.get(TOO_BROAD)), trigger]})
            save(vault, {rule.path: text}, Change(f"Only show: {rule.title}", "catch", SYSTEM))
            told = (
                f"`{one_line(trigger, 80)}` no longer stops calls for {quoted(rule.title)}, as the agent went ahead "
                f"{IN_A_ROW} times in a row (delete it from `too_broad` with `tyl edit {rule.name}`)"
            )
            announce_in(vault, rule.project, told, rule.path)
