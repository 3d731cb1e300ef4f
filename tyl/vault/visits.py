"""Follow a session through the checkouts whose files it works on."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from time import time as now
lazy from zlib import crc32

from tyl.host.projects import Project, find_project
from tyl.host.records import NamedTuple
from tyl.vault.events import append_line, read_lines
from tyl.vault.session_folders import Session, make_session_folder, session_folder
from tyl.vault.vault import OFF, Caller, Vault, caller_in, project_named, route
lazy from tyl.vault.hold import destination, is_waiting, why_withheld
lazy from tyl.vault.new_owners import meet_owners
lazy from tyl.vault.shown import primed_at

_FILE = "visits.jsonl"


class Visit(NamedTuple):
    project: str = ""  # its id
    root: str = ""
    worked: bool = False  # the agent changed a file there or went there, and did not only read
    followed: bool = False  # from then on, this was the session's place
    entered: bool = False  # it became the agent's working folder
    from_above: bool = False  # the session began outside any checkout
    time: float = 0


def note_visits(
    start: Caller, folder: Path, files: Iterable[str], *, changed: bool, named: Iterable[str] = ()
) -> list[Project]:
    """Record where a session that began as `start` is working, and return the projects that this call touches.

    `folder` is the agent's working folder, and `named` are the folders that a command or a search names.
    """
    vault, session = start.vault, start.author.session
    known = [visit._replace(time=0) for visit in _visits(vault, session)]
    home = Visit(start.project.id, str(start.project.root)) if start.project else Visit()
    is_above, here = not (start.project and start.project.in_git), find_project(folder)
    touched = list(filter(None, map(find_project, dict.fromkeys(Path(file).parent for file in files))))
    searched = (find_project(Path(each)) for each in named)
    touched = [*(project for project in searched if project and project.in_git), *touched]
    last_entered = next((visit for visit in reversed(known) if visit.entered), home)
    steps = [(project, changed, False) for project in touched]
    if here and str(here.root) != last_entered.root:
        steps.insert(0, (here, True, True))
    for project, worked, entered in steps:
        if project.root == vault.root or not (project.in_git or entered or route(project) != route(start.project)):
            continue
        # A submodule is part of the work on its project, whoever owns it.
        is_part = not is_above and project.root.is_relative_to(home.root)
        followed = _follows(start.project, project, worked=worked)
        visit = Visit(project.id, str(project.root), worked and (followed or not is_part), followed, entered, is_above)
        place = next((each for each in reversed(known) if each.followed), home)
        if entered or (followed and visit.root != place.root) or (visit.root != home.root and visit not in known):
            append_line(make_session_folder(vault, session) / _FILE, visit._replace(time=now())._asdict())
            known.append(visit)
    return [*filter(None, [here]), *touched]


def at_its_place(start: Caller, chosen_vault: str | None = None) -> Caller:
    """The caller in the checkout that its session last worked in."""
    visits = _visits(start.vault, start.author.session) if start.author.session else []
    place = next((visit for visit in reversed(visits) if visit.followed and os.path.isdir(visit.root)), None)
    project = place and find_project(Path(place.root))
    # One that was started in a checkout is not led out of its project by a session that was taken for its own.
    if not project or not _follows(start.project, project, worked=True) or start.vault.is_stand_in:
        return start
    caller = caller_in(project, start.author, chosen_vault)
    if caller.vault.root != start.vault.root:
        carry_visits(start, caller)
    return caller


def carry_visits(old: Caller, new: Caller) -> None:
    """What a session has seen counts in another vault too."""
    copied = _visits(new.vault, new.author.session)
    for visit in (visit for visit in _visits(old.vault, old.author.session) if visit not in copied):
        append_line(make_session_folder(new.vault, new.author.session) / _FILE, visit._asdict())


def has_just_arrived(caller: Caller, subagent: str) -> bool:
    """True once for each project that a context has come to from above, and so has had no primer for."""
    vault, session = caller.vault, caller.author.session
    id = caller.project.id if caller.project else ""
    if not any(visit.followed and visit.from_above and visit.project == id for visit in _visits(vault, session)):
        return False
    context = f"{primed_at(vault, session)} {subagent} {id}".encode(errors="replace")
    try:
        (session_folder(vault, session) / f"arrived-{crc32(context):08x}").touch(0o600, exist_ok=False)
    except FileExistsError:
        return False
    return True


def session_destination(caller: Caller) -> str:
    """Where the user has sent the session's project: another vault, OFF, or nowhere. OFF if it mixes two of these."""
    vault = caller.vault
    visited = (project_named(vault, id, root) for id, root, _ in _distinct(_visits(vault, caller.author.session)))
    own = destination(vault, caller.project)
    return own if {destination(vault, project) for project in visited} <= {"", own} else OFF


def project_of(vault: Vault, session: Session) -> Project | None:
    """One that began above the checkouts belongs to the one that it worked in, if there is just one."""
    first = project_named(vault, session.project, session.folder) if session.project else None
    followed = [visit for visit in _visits(vault, session.id) if visit.followed]
    places = {visit.project: visit for visit in [visit for visit in followed if visit.worked] or followed}
    if len(places) == 1 and not (first and first.in_git):
        (place,) = places.values()
        return project_named(vault, place.project, place.root)
    return first


def during(caller: Caller, start: float, end: float) -> Caller:
    """For a session that worked in several checkouts: in the one that it kept to between these times, if any."""
    if caller.project and caller.project.in_git:
        return caller
    visits = [visit for visit in _visits(caller.vault, caller.author.session) if visit.followed and visit.time]
    last = [visit for visit in visits if visit.time < start][-1:]
    places = {visit.project: visit for visit in (*last, *(visit for visit in visits if start <= visit.time < end))}
    if len(places) != 1:
        return caller
    (place,) = places.values()
    return caller._replace(project=project_named(caller.vault, place.project, place.root))


def withholding(caller: Caller, is_kept: Callable[[Project], bool] | None = None) -> Project | None:
    """The project, of all that the caller's session has been in, that keeps its words out of this vault's history."""
    vault, is_kept = caller.vault, is_kept or partial(is_withheld, caller.vault)
    visits = _visits(vault, caller.author.session) if caller.author.session else []
    is_placed = any(visit.followed for visit in visits) and not (caller.project and caller.project.in_git)
    if caller.project and not is_placed and is_kept(caller.project):
        return caller.project
    for id, root, has_worked in _distinct(visits):
        project = project_named(vault, id, root)
        if has_worked and project.in_git and is_kept(project):
            return project
        # To read a dependency's checkout is not to work for its owner.
        if destination(vault, project) or is_waiting(vault, project):
            return project
    return None


def hold_back_writes(caller: Caller) -> Caller:
    """Whatever the agent writes, also for all projects, waits as long as its session would."""
    caller.vault.withholding = partial(withholding, caller)
    # A session that began in a mere folder goes by its visits.
    if caller.project and (caller.project.in_git or not caller.author.session):
        caller.vault.origin = (caller.author.session, caller.project)
    return caller


def is_withheld(vault: Vault, project: Project) -> bool:
    meet_owners(vault, project)
    return bool(why_withheld(vault, project))


def _distinct(visits: Sequence[Visit]) -> list[tuple[str, str, bool]]:
    return list(dict.fromkeys((visit.project, visit.root, visit.worked or visit.followed) for visit in visits))


def _follows(first: Project | None, project: Project, *, worked: bool) -> bool:
    """A session that began in a checkout stays in its project, though it may move between its worktrees."""
    if first and first.in_git:
        return worked and project.id == first.id
    is_below = (first.root if first else Path.home().resolve()) in project.root.parents
    return project.in_git and (worked or is_below)


def _visits(vault: Vault, session: str) -> list[Visit]:
    return read_lines(session_folder(vault, session) / _FILE, Visit)
