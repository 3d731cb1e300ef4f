"""Build the static site."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.messages import progress
from tyl.host.records import NamedTuple
from tyl.site.catalog import Catalog
from tyl.site.contents import Contents
from tyl.site.link_gate import attachment_address, attachment_content
from tyl.site.note_facts import KnownCommits
from tyl.site.pages import Pages, asset_files
from tyl.site.selection import HOW_TO_MARK, NOT_INCLUDED, Audience, chosen_notes, withheld_notes
from tyl.site.site_search import search_index
from tyl.vault.vault import Caller, Vault, require_person

MANIFEST = ".tyl-site"  # lists the files of the last build


class Built(NamedTuple):
    out: Path
    all: bool
    notes: Sequence[str]  # their paths
    attachments: Sequence[str]
    proposals: int
    withheld: Sequence[str]  # marked, but in a folder that is not included


def build_site(
    caller: Caller, out: Path | None = None, *, everything: bool = False, allow_empty: bool = False
) -> Built:
    """By default the site goes beside the vault, where no repository of the user's will pick it up."""
    require_person(caller, "publish the vault")
    vault, audience = caller.vault, Audience.TRUSTED if everything else Audience.PUBLIC
    out = out or vault.root.with_name(f"{vault.root.name}-site")
    check_folder(out, vault)
    notes = chosen_notes(vault, audience)
    withheld = [] if everything else withheld_notes(vault)
    if not (notes or everything or allow_empty):
        if is_site(out):  # or the notes that were unmarked last would stay published
            write_site(out, {})
        if withheld:
            raise TylError(f"Nothing can be published. {why_withheld(withheld[0])}")
        raise TylError(f"No note is marked for publishing; {HOW_TO_MARK}, or see them all with `tyl site serve`.")
    contents = Contents(caller, Catalog(vault, audience, notes), KnownCommits())
    articles = [contents.article(note.path) for note in progress(notes, "Rendering")]
    attachments = sorted({path for article in articles for path in article.attachments})
    made = {**asset_files(), **dict(Pages(contents).draw_all()), **search_index(contents)}
    write_site(out, made | {attachment_address(path): vault.root / path for path in attachments})
    paths = sorted(contents.catalog.notes)
    return Built(out, everything, paths, attachments, len(contents.backstage.proposals), withheld)


def why_withheld(path: str) -> str:
    return f"{path} is marked, but {NOT_INCLUDED}; add the folder there to publish it."


def check_folder(out: Path, vault: Vault) -> None:
    if out.is_relative_to(vault.root):
        raise TylError(f"{out} is inside the vault, where the site would be synced; name another folder with --out.")
    if out.exists() and not is_site(out) and (out.is_file() or any(out.iterdir())):
        raise TylError(f"{out} exists and was not made by `tyl site build`; name a new or empty folder with --out.")


def is_site(out: Path) -> bool:
    return (out / MANIFEST).is_file()


def write_site(out: Path, files: Mapping[str, bytes | Path]) -> None:
    """A path is an attachment. What else the folder holds, such as `.git` or `CNAME`, stays."""
    old = (out / MANIFEST).read_text(errors="replace").split("\n") if is_site(out) else []
    for address in set(old) - files.keys():
        if (file := out / address).is_file() and file.parent.resolve().is_relative_to(out):
            file.unlink()
            with suppress(OSError):
                file.parent.rmdir()
    # Before the files, so that an interrupted build leaves none that the next one does not know.
    write_atomic(out / MANIFEST, "\n".join(sorted(files)), durable=False)
    for folder in {address.rpartition("/")[0] for address in files}:
        (out / folder).mkdir(parents=True, exist_ok=True)
    for address in progress(files, "Writing"):
        content = files[address]
        (out / address).write_bytes(attachment_content(content) if isinstance(content, Path) else content)
