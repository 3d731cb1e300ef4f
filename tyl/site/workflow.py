"""Add the workflow with which GitHub publishes the marked notes."""

import json
import re
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tyl.host import git
from tyl.host.addresses import remote_id
from tyl.host.errors import TylError, UsageError
from tyl.host.files import bundled
from tyl.host.projects import find_project
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.site.selection import HOW_TO_MARK, Audience, chosen_notes
from tyl.vault.commits import Change, commit_files, commit_message, write_files, writing
from tyl.vault.vault import Caller, require_person

WORKFLOW = ".github/workflows/tyl-site.yml"

_MARK = "# Written by `tyl site publish`"
_SOURCE = r"(?:git\+)?https://[^\s@/]+/[\w@#=&%+~:./-]+|\./[\w+./-]+"
_FORMS = "--from git+https://HOST/OWNER/tyl, the https address of a wheel, or ./PATH of one in the vault"


class Publishing(NamedTuple):
    workflow: str
    source: str  # from which the workflow installs tyl
    notes: Sequence[str]  # the paths of those that it would publish now
    commit: str | None = None


def plan_publishing(caller: Caller, source: str = "") -> Publishing:
    require_person(caller, "publish the vault")
    vault = caller.vault
    if not (notes := chosen_notes(vault, Audience.PUBLIC)):
        raise TylError(f"No note is marked for publishing; {HOW_TO_MARK}.")
    if vault.file(WORKFLOW).exists() and _MARK not in vault.read(WORKFLOW):
        raise TylError(f"{WORKFLOW} in the vault was not written by tyl; rename it first.")
    if source and not _is_usable(source):
        raise UsageError(f"The workflow cannot install tyl from that; give {_FORMS}, without a password.")
    if not source and not _is_usable(source := install_source(metadata.distribution("tyl"))):
        raise TylError(f"This tyl was not installed from an address that GitHub can reach; give {_FORMS}.")
    return Publishing(WORKFLOW, source, sorted(note.path for note in notes))


def add_workflow(caller: Caller, plan: Publishing) -> Publishing:
    """Not through `save`, which in an adopted vault stays within the included folders."""
    vault = caller.vault
    values = {"BRANCH": re.sub(r"[+!]", r"\\\g<0>", vault.main), "SOURCE": plan.source}
    template = (bundled("site") / "workflow.yml").read_text()
    text = re.sub(r"__(BRANCH|SOURCE)__", lambda slot: json.dumps(values[slot[1]]), template)
    with writing(vault):
        write_files(vault, {WORKFLOW: text})
        change = Change("Publish the marked notes with GitHub Pages", "publish", caller.author)
        return plan._replace(commit=commit_files(vault, [WORKFLOW], commit_message(vault, change)))


def install_source(installed: metadata.Distribution) -> str:
    """Where this tyl came from, as pip takes it; empty if that is not known. Never a bare name on PyPI."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    url, commit = origin.get("url", ""), origin.get("vcs_info", {}).get("commit_id")
    if not url.startswith("file:"):
        return f"git+https://{remote_id(url)}@{commit}" if commit else url
    folder = Path(url2pathname(urlsplit(url).path))
    if not (folder / ".git").exists() or not (project := find_project(folder)) or not project.has_remote:
        return ""
    # A commit that was never pushed is of no use to GitHub.
    pushed = git.decode(git.attempt(folder, "merge-base", commit or "HEAD", "@{upstream}").stdout).strip()
    return f"git+https://{project.id}@{pushed}" if pushed else ""


def _is_usable(source: str) -> bool:
    return bool(re.fullmatch(_SOURCE, source)) and not redact(source).kinds
