"""Put an owner on hold when the vault first meets it, unless the vault has learned from that owner before."""

from tyl.host.addresses import canonical, owner_of
from tyl.host.projects import Project, projects_below, relatives
from tyl.vault.hold import allowed_owners, has_remote, is_decided, own_owners, put_on_hold, why_held
from tyl.vault.vault import Vault
lazy from tyl.vault.index.freshness import peek_index, read_index
lazy from tyl.vault.index.queries import Index, Scope


def check_hold(vault: Vault, project: Project | None) -> str:
    """Why the project's sessions and notes wait for the user; empty if they do not."""
    if project:
        meet_owners(vault, project)
    return why_held(vault, project)


def meet_owners(vault: Vault, project: Project) -> None:
    """Its own and its upstream's. Where it has no remote, also those of the projects that it may stand for."""
    if not has_remote(vault) or is_decided(vault, project):
        return
    others = [] if project.has_remote else relatives(project) if project.in_git else projects_below(project.root)
    for each in (project, *(other for other in others if other.root != vault.root and not is_decided(vault, other))):
        upstream = owner_of(each.upstream)
        # A fork that the vault has learned from is not held for its upstream.
        for owner, names in ((each.owner, own_owners(each)), (upstream, {upstream, each.id})):
            if owner and owner not in allowed_owners(vault, each) and not _has_notes(vault, names):
                put_on_hold(vault, owner)


def _has_notes(vault: Vault, owners_or_ids: set[str]) -> bool:
    def has_notes(index: Index) -> bool:
        """The user's, or a session's. A scripted run's agent may have saved one before any hold was marked."""
        ids = (id for id in index.projects() if owners_or_ids & {id, owner_of(id), owner_of(canonical(id))})
        theirs = Scope(projects=tuple(ids))
        signs = (theirs._replace(sources=("user",)), theirs._replace(types=("session",)))
        return bool(theirs.projects) and any(index.notes(scope, 1) for scope in signs)

    return peek_index(vault, has_notes) or read_index(vault, has_notes, hurried=True)
