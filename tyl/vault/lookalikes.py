"""Find notes that may be a project's, where git cannot tell. The user is asked, and until then they are not shared."""

from collections.abc import Iterator

from tyl.host import git
from tyl.host.addresses import is_address, is_commit_id, names_its_host, path_of
from tyl.host.projects import Project, relatives
from tyl.vault.index.queries import Index, Scope
from tyl.vault.notes.names import slug
from tyl.vault.notes.note import NO_PROJECT, UNKNOWN_PROJECT, Note
from tyl.vault.vault import switched_off

RECENT_NOTES, RECENT_COMMITS = 500, 5000


def lookalikes(index: Index, project: Project) -> list[str]:
    """The ids of other projects in the vault that this one may be, under another name."""
    own = {id.lower() for id in index.vault.project_ids(project)}
    others = set(index.projects()) - own - switched_off(index.vault, index.projects)
    if not others or not project.in_git:
        return []
    signs = {*project.ids, *project.kin, *(other.id for other in relatives(project)), *_anchored_here(index, project)}
    signs |= {id for id, root in index.vault.checkouts().items() if root == project.root}
    signs = {id.lower() for id in signs}
    return sorted(id for id in others if id in signs or _differs_only_in_place(id, project, own))


def question(index: Index, project: Project) -> str:
    """For the session's first line, while the project has none of the user's notes."""
    if index.notes(Scope(projects=index.vault.project_ids(project), sources=("user",)), 1):
        return ""
    return next((f"if this project is {id}, run `tyl project alias {id}`" for id in lookalikes(index, project)), "")


def misfiled(index: Index, scope: Scope) -> Iterator[tuple[Note, str]]:
    """Notes written by hand that are not served where their writer meant, each with what to do."""
    ids = {*index.projects(), *index.vault.checkouts()}
    joined = {id.lower() for name in index.vault.settings.keys("aliases") for id in _group(index, name)}

    def instead(name: str) -> str:
        fitting = [id for id in ids if _is_id(id) and slug(id.rpartition("/")[2].partition("@")[0]) == slug(name)]
        return f"`project: {fitting[0]}`" if len(fitting) == 1 else "`project:` and the id that `tyl project` shows"

    if bare := tuple(id for id in index.projects() if not _is_id(id) and id not in joined):
        for note in index.notes(scope._replace(projects=bare, private=False)):
            yield (
                note,
                f"`{note.project}` is no project's id, so the note is served nowhere; write {instead(note.project)}.",
            )
    for note in index.notes(scope._replace(projects=("",), private=False)):
        match note.path.removeprefix(index.vault.folder).split("/"):
            case ["knowledge", name, _, _] if name != "general" and "source" not in note.properties:
                yield note, (
                    f"A folder does not set a note's project or type; write {instead(name)} and `type:` in its header, "
                    "or move it to knowledge/general if it holds everywhere."
                )  # fmt: skip


def _group(index: Index, name: str) -> list[str]:
    return [name, *index.vault.settings.get(("aliases", name), [])]


def _is_id(id: str) -> bool:
    if is_address(id):
        return id.count("/") > 1 or "." in id.partition("/")[0]
    return "/" in id or "@" in id or is_commit_id(id) or id in (NO_PROJECT, UNKNOWN_PROJECT)


def _differs_only_in_place(id: str, project: Project, own: set[str]) -> bool:
    if not is_address(id):
        start = id.rpartition("@")[2]
        return "@" in id and len(start) > 7 and any(name.startswith(start) for name in own)
    return path_of(id) == path_of(project.id) and not (names_its_host(id) and names_its_host(project.id))


def _anchored_here(index: Index, project: Project) -> set[str]:
    """The projects of notes that were written at a commit of this checkout."""
    notes = [note for note in index.notes(Scope(), RECENT_NOTES) if note.commit and note.project]
    history = git.attempt(project.root, "rev-list", f"--max-count={RECENT_COMMITS}", "HEAD").stdout if notes else b""
    commits = {commit[:10] for commit in git.decode(history).split()}
    return {note.project for note in notes if note.commit[:10] in commits}
