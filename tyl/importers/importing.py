"""Read a whole source, plan its notes and save them as one commit; later, follow the source for new ones."""

from importlib import import_module
from pathlib import Path

from tyl.host.errors import TylError
from tyl.host.messages import counted
from tyl.host.projects import find_project
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.importers.copies import add_copy
from tyl.importers.import_plan import ImportPlan, cleaned
from tyl.importers.ledger import ACTION, recording
from tyl.importers.source import Copy, Emptied, FoundNote, Skipped, SourceRequest
from tyl.importers.source_projects import UNKNOWN, Projects, is_unknown
from tyl.vault.commits import Change, save, writing
from tyl.vault.jobs import Job, ask
from tyl.vault.vault import SYSTEM, Caller, Vault, require_person

FOLLOWED = ("claude-code", "instructions")
USUAL_PLACE = ""


class ImportOptions(NamedTuple):
    path: Path | None = None
    project: str = ""  # for the notes whose own cannot be told
    dry_run: bool = False
    again: bool = False
    private: bool = False
    takes_all: bool = False  # the user named the vault
    unasked: bool = False  # the worker's run


class Imported(NamedTuple):
    imported: int
    skipped: list[Skipped]
    unchanged: int
    without_project: int
    redacted: int  # entries that held a secret
    notes: list[str]
    archived: list[str]
    commit: str | None


def import_notes(caller: Caller, source: str, options: ImportOptions) -> Imported:
    if options.again or options.private:
        require_person(caller, "import what they removed or marked as private")
    vault, projects = caller.vault, Projects(caller, takes_all=options.takes_all)
    fallback = projects.chosen(options.project) if options.project else UNKNOWN
    entries, copies, skipped, redacted = dict[str, FoundNote](), list[Copy](), list[Skipped](), 0
    emptied = set[str]()
    for found in _read(caller, source, options, projects):
        if isinstance(found, Copy):
            copies.append(found)
        elif isinstance(found, Emptied):
            emptied.add(found.name)
        elif isinstance(found, Skipped):
            skipped.append(found)
        else:
            entry, had_secret = cleaned(
                caller, found._replace(project=fallback) if is_unknown(found.project) else found
            )
            if reason := projects.refusal(found.project) or projects.refusal(entry.project) or _flaw(entry, options):
                skipped.append(Skipped(entry.place, reason))
            elif entries.setdefault(entry.key, entry) is not entry:
                skipped.append(Skipped(entry.place, "it repeats an earlier entry"))
            else:
                redacted += had_secret
    with writing(vault):
        plan = ImportPlan(caller, again=options.again)
        redacted += sum(add_copy(plan, projects, copy) for copy in copies)
        plan.add(list(entries.values()), emptied)
        commit = None if options.dry_run or not plan.files else _save(plan, source)
    if not options.dry_run and not options.unasked:
        for project in {entry.project for entry in entries.values()}:
            if project and project.in_git:
                vault.record_checkout(project)
                if plan.files:
                    ask(vault, Job.DRIFT, str(project.root))
        follow(caller, source, options.path)
        if plan.files:
            ask(vault, Job.INDEX)
    skipped = [Skipped(*(redact(text).text for text in each)) for each in (*skipped, *plan.skipped)]
    counts = (plan.unchanged, plan.without_project, redacted if plan.files else 0)
    return Imported(len(plan.imported), skipped, *counts, plan.imported, plan.archived, commit)


def _read(
    caller: Caller, source: str, options: ImportOptions, projects: Projects
) -> list[FoundNote | Emptied | Copy | Skipped]:
    """All of it, so that damage near its end stops the import before it starts."""
    if options.path and not options.path.exists():
        raise TylError(f"{options.path} does not exist; check the path.")
    if options.path and options.path.is_relative_to(caller.vault.root) and options.path.suffix != ".jsonl":
        raise TylError(f"{options.path} is in the vault already; name a source outside it.")
    name = "claude_memory" if source == "claude-code" else source.replace("-", "_")
    module = import_module(f"tyl.importers.sources.{name}")
    found = list(module.read(SourceRequest(options.path, projects, options.private)))
    skipped = [each for each in found if isinstance(each, Skipped)]
    if not options.unasked and len(skipped) == len(found):
        first = "".join(f" ({each.path}: {each.reason})" for each in skipped[:1])
        advice = "check that it is the right source" if options.path else "name its PATH"
        raise TylError(f"{options.path or 'This machine'} has nothing to import for {source}{first}; {advice}.")
    return found


def _flaw(entry: FoundNote, options: ImportOptions) -> str:
    if options.unasked and is_unknown(entry.project):
        return "its project cannot be told, and may be one that is off"
    return "" if entry.header["title"] else "it is empty"


def _save(plan: ImportPlan, source: str) -> str | None:
    vault, archived = plan.vault, f", and archive {len(plan.archived):,}" if plan.archived else ""
    change = Change(f"Import {counted(len(plan.imported), 'note')} from {source}{archived}", ACTION, plan.caller.author)
    return save(vault, {**plan.files, **recording(vault, plan.records)}, change)


def follow(caller: Caller, source: str, path: Path | None) -> None:
    place, before = str(path or USUAL_PLACE), caller.vault.local.get(("following", source), [])
    if _is_followed(source, place) and place not in before:
        caller.vault.local.set(("following", source), [*before, place])


def _is_followed(source: str, place: str) -> bool:
    """Of instructions, only the user's own. A project's are read in place."""
    return source == "claude-code" or (source, place) == ("instructions", USUAL_PLACE)


def take_in_new_memories(vault: Vault) -> None:
    """The worker's job. Nobody saw who wrote these, so none becomes the user's word."""
    for source in FOLLOWED:
        for place in vault.local.get(("following", source), []):
            path = Path(place) if place else None
            if _is_followed(source, place) and (path is None or path.exists()):
                caller = Caller(vault, find_project(path) if path else None, SYSTEM)
                import_notes(caller, source, ImportOptions(path, unasked=True))
