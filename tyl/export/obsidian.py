"""A curated copy for another Obsidian vault: notes that can be trusted, links that lead somewhere, and maps."""

import json
import posixpath
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

from tyl.drift.findings import Finding
from tyl.export.json_lines import is_attachment
from tyl.export.polish import Unpolished, polish
from tyl.host.errors import TylError
from tyl.host.files import write_atomic
from tyl.host.records import NamedTuple
from tyl.host.secrets.redact import redact
from tyl.importers.import_plan import WITHHELD, relinked, relinked_property
from tyl.recall.warnings import checked
from tyl.vault.gate import secret_in
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Index, Scope, visible_to
from tyl.vault.notes.body import outline
from tyl.vault.notes.comments import without_comments
from tyl.vault.notes.names import slug, wikilink
from tyl.vault.notes.note import CHRONICLE_TYPES, RELATIONS, UNKNOWN_PROJECT, Evidence, Note, Source, Status
from tyl.vault.notes.reader import trimmed
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import Caller, Vault

HOME = "Memory map"
EVERYWHERE = "General"

_PROPERTIES = ("type", "title", "project", "source", "created", "aliases", "paths", "quote")

MANIFEST = ".tyl-export"  # the hashes of each file's versions that tyl wrote


class LeftOut(NamedTuple):
    path: str
    reason: str


class Exported(NamedTuple):
    folder: Path
    notes: int
    left_out: list[LeftOut]
    kept: list[str]  # files of the copy that the user has changed
    polished: int
    unpolished: list[Unpolished]


def export_obsidian(caller: Caller, out: Path, *, polished: bool) -> Exported:
    check_folder(out, caller.vault)
    notes, left_out, targets = read_index(caller.vault, partial(_curate, caller))
    linked = sorted({path for path in targets.values() if path != WITHHELD and is_attachment(path)})
    secrets = {path for path in linked if _has_secret(caller, path)}
    left_out += [LeftOut(path, "an attachment with a secret") for path in sorted(secrets)]
    attachments = [path for path in linked if path not in secrets]
    places = _places(notes, attachments)
    copies = []
    for note in notes:
        rename = partial(_new_target, targets, places, note.path)
        header = {
            **{key: getattr(note, key) for key in _PROPERTIES},
            "tags": note.properties.get("tags"),
            **{key: relinked_property(key, note.targets(key), rename) for key in RELATIONS},
        }
        copies.append(note._replace(body=relinked(note.body, rename), properties=header))
    bodies, unpolished = polish(caller.vault, copies) if polished else ({}, [])
    texts = {places[note.path]: _text(note, bodies.get(note.path, note.body)) for note in copies} | _maps(notes, places)
    files = {path: text.encode(errors="replace") for path, text in texts.items()}
    files |= {places[path]: caller.vault.file(path).read_bytes() for path in attachments}
    return Exported(out, len(notes), left_out, write_folder(out, files), len(bodies), unpolished)


def _curate(caller: Caller, index: Index) -> tuple[list[Note], list[LeftOut], dict[tuple[str, str], str]]:
    """The notes, those left out, and where each link of each note leads, if that may be copied."""
    scope = visible_to(caller)._replace(private=False, without_types=(*CHRONICLE_TYPES, "memo"))
    found = sorted(index.notes(scope), key=lambda note: (note.title.casefold(), note.path))
    reasons = {
        note.path: _doubt(note, findings, is_replaced=index.replacement(note, scope) is not note)
        for note, findings, _ in checked(caller, index, scope, found, quick=False)
    }
    notes, targets = [_shown(note) for note in found if not reasons[note.path]], {}
    for note in notes:
        for link in note.links:
            path = index.resolve(link.target, note.path) or ""
            if path and _is_private(index, scope, path):
                targets[note.path, link.target] = WITHHELD
            elif is_attachment(path) or reasons.get(path) == "":
                targets[note.path, link.target] = path
    return notes, [LeftOut(path, reason) for path, reason in reasons.items() if reason], targets


def _shown(note: Note) -> Note:
    """Without what its writer hid, and without the title, the links and so the attachments that only this gave it."""
    body = trimmed(redact(without_comments(redact(note.body).text)).text)
    found = outline(body, 0, needs_heading=True)
    title = note.title if note.properties.get("title") else found.heading or note.name
    return note._replace(
        title=" ".join(redact(without_comments(title)).text.split()),
        body=body,
        quote=without_comments(redact(note.shown_quote).text),
        project=UNKNOWN_PROJECT if "[[" in note.project else note.project,
        links=(*(link for link in note.links if link.relation in RELATIONS), *found.links),
    )


def _is_private(index: Index, scope: Scope, path: str) -> bool:
    note = index.note(path)
    return not index.admits(Scope(people=scope.people), note) if note else index.vault.is_private(path)


def _doubt(note: Note, findings: Sequence[Finding], *, is_replaced: bool) -> str:
    if note.status is not Status.CURRENT or is_replaced:
        return str(Status.SUPERSEDED if is_replaced else note.status)
    if note.evidence is Evidence.HYPOTHESIS:
        return "only a hypothesis"
    if note.source is Source.SYSTEM and note.evidence is not Evidence.VALIDATED and not note.confirmed:
        return "not written by you or an agent, and not confirmed"
    doubts = (str(each.kind) for each in findings if each.kind not in ("broken-link", "changed"))
    return next((f"drift: {kind}" for kind in doubts), "")


def _places(notes: Sequence[Note], attachments: Sequence[str]) -> dict[str, str]:
    """Each file's path in the copy. Its name is unique, so a link holds wherever the folder is put."""
    places, taken = {}, {name.casefold() for name in (f"{HOME}.md", *(f"{_map_name(note)}.md" for note in notes))}
    folders = {note.path: f"{_area(note)}/{slug(note.type)}" for note in notes}
    for path in sorted((*folders, *attachments)):
        stem, ending = posixpath.splitext(posixpath.basename(path))
        stem = stem if redact(stem).text == stem else "note"
        name, number = stem + ending, 1
        while name.casefold() in taken:
            name = f"{stem}-{(number := number + 1)}{ending}"
        taken.add(name.casefold())
        places[path] = f"{folders.get(path, 'attachments')}/{name}"
    return places


def _new_target(targets: Mapping[tuple[str, str], str], places: Mapping[str, str], path: str, target: str) -> str:
    found = targets.get((path, target), "")
    return found if found == WITHHELD else _link_name(places.get(found, ""))


def _link_name(place: str) -> str:
    return posixpath.basename(place).removesuffix(".md")


def _text(note: Note, body: str) -> str:
    def safe(value: object) -> object:
        return [safe(item) for item in value] if isinstance(value, list | tuple) else redact(str(value or "")).text

    return new_note({key: safe(value) for key, value in note.properties.items()}, body)


def _area(note: Note) -> str:
    return slug(redact(note.project).text.rpartition("/")[2]) if note.project else EVERYWHERE.lower()


def _map_name(note: Note) -> str:
    return f"{HOME} - {_area(note)}"


def _maps(notes: Sequence[Note], places: Mapping[str, str]) -> dict[str, str]:
    """One page for each project, by type, and one that leads to them."""
    listed: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for note in notes:
        label = " ".join(note.title.translate(str.maketrans("[]|", "()/", "`")).split())
        listed[_area(note), _map_name(note)][slug(note.type)].append(f"{_link_name(places[note.path])}|{label}")
    maps = {f"{HOME}.md": "".join(f"- {wikilink(f'{name}|{area}')}\n" for area, name in sorted(listed))}
    for (area, name), types in listed.items():
        sections = (
            f"## {type.capitalize()}\n\n" + "".join(f"- {wikilink(link)}\n" for link in links)
            for type, links in sorted(types.items())
        )
        maps[f"{area}/{name}.md"] = "\n".join((f"{wikilink(HOME)}\n", *sections))
    return maps


def check_folder(out: Path, vault: Vault) -> None:
    if out.is_relative_to(vault.root):
        raise TylError(f"{out} is inside the vault, which would then hold each note twice; name another folder.")
    if out.exists() and not (out / MANIFEST).is_file() and (out.is_file() or any(out.iterdir())):
        raise TylError(f"{out} exists and was not made by `tyl export`; name a new or empty folder.")


def write_folder(out: Path, files: Mapping[str, bytes]) -> list[str]:
    """Returns the files that stay as the user left them."""
    written, kept = _manifest(out), []
    hashes = {path: [_hash(data)] for path, data in files.items()}
    known = {path: [*written.get(path, ()), *hashes.get(path, ())] for path in {*written, *files}}
    # Before the files, so that an interrupted export leaves none that looks like the user's.
    write_atomic(out / MANIFEST, json.dumps(known), durable=False)
    for path in sorted(known):
        file = out / path
        if file.resolve() != file or not file.is_relative_to(out):
            continue
        now = file.read_bytes() if file.is_file() else None
        if now is not None and _hash(now) not in known[path]:
            kept.append(path)
        elif path not in files:
            file.unlink(missing_ok=True)
            with suppress(OSError):
                file.parent.rmdir()
        elif now != files[path]:
            write_atomic(file, files[path], durable=False)
    write_atomic(out / MANIFEST, json.dumps(hashes), durable=False)
    return kept


def _manifest(out: Path) -> dict[str, list[str]]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return {str(path): list(hashes) for path, hashes in dict(json.loads((out / MANIFEST).read_bytes())).items()}
    return {}


def _hash(data: bytes) -> str:
    return sha256(data).hexdigest()[:16]


def _has_secret(caller: Caller, path: str) -> bool:
    with caller.vault.file(path).open("rb") as content:
        return secret_in(path, content) is not None
