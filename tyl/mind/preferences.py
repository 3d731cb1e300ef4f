"""Likes and dislikes. Each is a Beta posterior over the observations in every machine's log."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import lru_cache

from tyl.host import clock
from tyl.host.errors import TylError
from tyl.host.messages import counted, one_line
from tyl.host.records import NamedTuple
from tyl.vault.vault import Caller, Vault
lazy from tyl.remember.draft import Draft, cleaned
lazy from tyl.vault.commits import Change, save, writing
lazy from tyl.vault.held_notes import require_unheld_session
lazy from tyl.vault.logs import appended, read_log

LOG = "preferences"
SUBJECT_LENGTH = 80
SUPPORT = 1.5  # standard deviations from indifference: three observations that agree, or five against one


class Holder(StrEnum):
    USER = "user"
    AGENT = "agent"


class Observation(NamedTuple):
    holder: Holder
    subject: str
    liked: bool


class Preference(NamedTuple):
    holder: Holder
    subject: str
    likes: int
    dislikes: int
    score: float  # the posterior's mean, from 0 for disliked to 1 for liked
    uncertainty: float  # its standard deviation
    supported: bool
    date: str  # of the last observation that it counts


class PreferenceHistory(NamedTuple):
    holder: Holder
    subject: str
    snapshots: list[Preference]  # as it stood at the end of each day with observations, oldest first


class _Logged(NamedTuple):
    observation: Observation
    day: str
    occasion: str  # on which an agent saw it; empty for what the user typed


def observe(caller: Caller, observations: Sequence[Observation], day: str = "") -> list[Preference]:
    """One commit, or none. An agent's observation counts once in a session, so recording it again is safe."""
    day = day or clock.today()
    occasion = "" if caller.is_person else caller.author.session or day
    clean = [seen._replace(holder=Holder(seen.holder), subject=_subject(seen.subject)) for seen in observations]
    with writing(caller.vault):
        known = {_identity(logged) for logged in _read(caller.vault) if logged.occasion}
        new = {_identity(logged): logged for logged in (_Logged(seen, day, occasion) for seen in clean)}
        if fresh := [logged.observation for identity, logged in new.items() if identity not in known]:
            what = fresh[0].subject if len(fresh) == 1 else counted(len(fresh), "preference")
            _log(caller, f"Observe: {what}", [{**seen._asdict(), "day": day, "occasion": occasion} for seen in fresh])
    wanted = set(map(_key, clean))
    return [preference for preference in list_preferences(caller.vault) if _key(preference) in wanted]


def forget_preference(caller: Caller, holder: Holder, subject: str) -> Preference:
    """What was observed so far no longer counts, on any machine. Returns the preference as it stood."""
    with writing(caller.vault):
        last = preference_history(caller.vault, holder, subject)[0].snapshots[-1]
        _log(caller, f"Forget: {last.subject}", [{"holder": holder, "subject": last.subject, "forgotten": True}])
    return last


def list_preferences(vault: Vault, holder: Holder | None = None) -> list[Preference]:
    """The user's before the agent's, and the best supported first."""
    found = [_posterior(group, sum(logged.observation.liked for logged in group)) for group in _groups(vault, holder)]
    return sorted(found, key=lambda one: (one.holder is Holder.AGENT, -abs(one.score - 0.5) / one.uncertainty))


def preference_history(
    vault: Vault, holder: Holder | None = None, subject: str | None = None
) -> list[PreferenceHistory]:
    """Of all subjects, or of one."""
    groups = [
        group for group in _groups(vault, holder) if subject is None or folded(subject) == _key(group[0].observation)[1]
    ]
    if subject is not None and not groups:
        raise TylError(f"Nothing has been observed about {one_line(subject, 80)!r}; `tyl prefs list` has the subjects.")
    return [PreferenceHistory(*group[0].observation[:2], list(_snapshots(group))) for group in groups]


def _snapshots(group: list[_Logged]) -> Iterator[Preference]:
    likes = 0
    for count, logged in enumerate(group, 1):
        likes += logged.observation.liked
        if count == len(group) or group[count].day != logged.day:
            yield _posterior(group, likes, count)


def _posterior(group: list[_Logged], likes: int, count: int = 0) -> Preference:
    """From a uniform prior, after the first `count` observations or all of them."""
    count = count or len(group)
    mean = (likes + 1) / (count + 2)
    deviation = (mean * (1 - mean) / (count + 3)) ** 0.5
    holder, subject, _ = group[0].observation
    supported, day = abs(mean - 0.5) > SUPPORT * deviation, group[count - 1].day
    return Preference(
        holder, subject, likes, count - likes, round(mean, 3), max(round(deviation, 3), 0.001), supported, day
    )


def _groups(vault: Vault, holder: Holder | None) -> Iterable[list[_Logged]]:
    groups: dict[tuple[Holder, str], list[_Logged]] = {}
    # A session that two machines have read still counts once.
    once = {_identity(logged) if logged.occasion else place: logged for place, logged in enumerate(_read(vault))}
    for logged in sorted(once.values(), key=lambda logged: logged.day):
        if holder in (None, logged.observation.holder):
            groups.setdefault(_key(logged.observation), []).append(logged)
    return groups.values()


def _read(vault: Vault) -> list[_Logged]:
    found: dict[tuple[Holder, str], list[_Logged]] = {}
    for _, time, facts in read_log(vault, LOG):
        holder, subject, liked = facts.get("holder"), facts.get("subject"), facts.get("liked")
        if holder in (Holder.USER, Holder.AGENT) and isinstance(subject, str):
            seen = Observation(Holder(holder), subject, liked is True)
            if facts.get("forgotten"):
                found.pop(_key(seen), None)
            elif isinstance(liked, bool):
                logged = _Logged(
                    seen, min(str(facts.get("day") or time[:10]), clock.today()), str(facts.get("occasion") or "")
                )
                found.setdefault(_key(seen), []).append(logged)
    return [logged for group in found.values() for logged in group]


def _log(caller: Caller, subject: str, facts: list[dict[str, object]]) -> None:
    require_unheld_session(caller.vault)
    save(caller.vault, appended(caller.vault, LOG, *facts), Change(subject, "prefer", caller.author))


def _subject(text: str) -> str:
    subject = one_line(cleaned(Draft(text))[0].text).rstrip(".!") if text.strip() else ""
    if not folded(subject) or len(subject) > SUBJECT_LENGTH:
        raise TylError(f"Name the thing in 1 to {SUBJECT_LENGTH} characters, such as 'table-driven tests'.")
    return subject


def _identity(logged: _Logged) -> tuple[object, ...]:
    return (*_key(logged.observation), logged.observation.liked, logged.occasion)


def _key(about: Observation | Preference) -> tuple[Holder, str]:
    return about.holder, folded(about.subject)


@lru_cache(maxsize=4096)
def folded(subject: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", subject).casefold().replace("-", " ").split()).rstrip(".!")
