"""Find the lines of instruction files and notes that the code has made false.

In a git repository it checks CLAUDE.md, AGENTS.md and their like, and needs no vault. With a vault it also checks
your notes.
"""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from tyl.cli.options import caller_of
from tyl.drift.findings import NOTICES, Finding
from tyl.drift.instruction_files import instruction_files
from tyl.drift.kept_findings import checkout_state, keep
from tyl.drift.proposed_lines import proposed_lines
from tyl.drift.stale_lines import StaleLine, check_files, fix_files
from tyl.host import git
from tyl.host.errors import UsageError
from tyl.host.messages import counted
from tyl.host.projects import find_project
from tyl.output.drift_reports import annotations, file_problems, listed, note_problems, proposals_for
from tyl.output.terminal import Report
from tyl.share.shared_drift import block_findings, renew_block, shared_files
from tyl.vault.vault import Caller, MemoryOffError, NoVaultError
lazy from tyl.drift.checks import check_all
lazy from tyl.review.repairs import is_a_swap, propose_repairs

EXAMPLE = "tyl drift\ntyl drift CLAUDE.md docs/setup.md --fix\ntyl drift --here --check\ntyl drift --propose"

_SHALLOW = "This clone's history is short, so causes and some stale names are not shown; `git fetch --unshallow` helps."


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="*", help="check only these markdown files of the project")
    parser.add_argument("--here", action="store_true", help="only this project's files and notes")
    parser.add_argument("--no-notes", action="store_true", help="only the project's files, and not the vault")
    parser.add_argument("--check", action="store_true", help="exit 1 if there is a finding; notices do not count")
    parser.add_argument("--fix", action="store_true", help="make the sure replacements in the project's files")
    parser.add_argument(
        "--accept", metavar="FILE:LINE", nargs="*", help="write the new lines that a dream proposed; by default all"
    )
    parser.add_argument("--propose", action="store_true", help="propose a repair to each note with a sure successor")


def run(args: Namespace) -> Report:
    only_files = args.files or args.no_notes
    if only_files and args.propose:
        raise UsageError("--propose repairs notes in the vault; to repair a FILE, use --fix.")
    project = find_project(Path.cwd())
    root = project.root if project and project.in_git else None
    if (only_files or args.fix) and not root:
        raise UsageError("Files are checked against their git repository; run this from the project's folder.")
    caller = None if only_files else _caller(args, is_needed=not root or args.propose)
    if args.here and caller and not caller.project:
        raise UsageError("--here needs a project; run it from the project's folder.")
    paths = [os.path.abspath(file) for file in args.files] or (instruction_files(root) if root else [])
    whole = project if root and not args.files else None
    paths += shared_files(whole) if whole else []
    accepted = _accept(caller, root, args.accept) if args.accept is not None else []
    state = checkout_state(root) if root and caller else None
    lines = check_files(root, paths) if root else []
    fixed = fix_files(root, lines) if root and args.fix else []
    if whole and args.fix:
        renew_block(whole)
    if root and fixed:
        state, lines = checkout_state(root), check_files(root, paths)
    if root and caller and state and paths:
        keep(caller.vault, root, state, lines)
    lines = [*lines, *block_findings(whole)] if whole else lines
    projects = caller.project_ids if caller and args.here else ()
    of_notes = check_all(caller, projects) if caller else []
    findings = [finding for finding in of_notes if finding.kind not in NOTICES]
    notices = [finding for finding in of_notes if finding.kind in NOTICES]
    is_shallow = bool(root and (git.common_folder(root) / "shallow").exists())
    data: dict[str, object] = {"findings": [*lines, *findings], "notices": notices, "shallow": is_shallow}
    proposed = proposed_lines(caller.vault, root) if root and caller else []
    if proposed:
        data["proposed"] = proposed
    fixed = [*accepted, *fixed]
    if args.fix or accepted:
        data["fixed"] = fixed

    parts = [listed(file_problems(root, fixed, are_fixed=True) + file_problems(root, lines))] if root else []
    if caller:
        parts.append(listed(note_problems(caller.vault, findings)))
        if notices:
            parts += ["Notices, which `--check` lets pass:", listed(note_problems(caller.vault, notices))]
    if root and proposed:
        parts += [
            "Proposed by a model; `tyl drift --accept [FILE:LINE]` writes them:",
            listed(proposals_for(root, proposed)),
        ]
    if os.environ.get("GITHUB_ACTIONS") == "true":
        parts.append(annotations(lines, "error" if args.check else "warning"))
    summary = _summary(paths, lines, fixed, findings, has_vault=bool(caller))
    if caller and args.propose:
        data["proposals"] = proposals = propose_repairs(caller, projects)
        waiting = f"{counted(len(proposals), 'repair')} to decide on with `tyl review`."
        summary.append(waiting if proposals else "Nothing to propose.")
    elif findings and any(map(is_a_swap, findings)):
        summary.append("`tyl drift --propose` drafts the repairs.")
    parts.append("\n".join([*summary, _SHALLOW] if is_shallow else summary))
    return Report(data, "\n\n".join(filter(None, parts)), int(args.check and bool(lines or findings)))


def _accept(caller: Caller | None, root: Path | None, places: Sequence[str]) -> list[StaleLine]:
    if not caller or not root:
        raise UsageError("--accept needs the vault that dreamt; run it in the project, without FILE or --no-notes.")
    proposed = {f"{root / one.file}:{one.line}": one for one in proposed_lines(caller.vault, root)}
    chosen = {os.path.abspath(place): place for place in places}
    if unknown := [place for full, place in chosen.items() if full not in proposed]:
        raise UsageError(f"Nothing is proposed for {unknown[0]}; `tyl drift` lists what is.")
    return fix_files(root, [one for place, one in proposed.items() if place in chosen or not chosen])


def _caller(args: Namespace, *, is_needed: bool) -> Caller | None:
    try:
        return caller_of(args)
    except (NoVaultError, MemoryOffError) as error:
        is_named = isinstance(error, NoVaultError) and (args.vault or os.environ.get("TYL_VAULT"))
        if is_needed or is_named:
            raise
        return None


def _summary(
    paths: Sequence[str],
    lines: Sequence[StaleLine],
    fixed: Sequence[StaleLine],
    findings: Sequence[Finding],
    *,
    has_vault: bool,
) -> list[str]:
    said = [f"Made {counted(len(fixed), 'replacement')}."] if fixed else []
    if lines:
        stale, files = {(one.file, one.line) for one in lines}, {one.file for one in lines}
        said.append(f"{counted(len(stale), 'stale line')} in {counted(len(files), 'file')}.")
    if sure := sum(bool(one.replacement) for one in lines):
        said.append(f"With `--fix`, tyl makes {counted(sure, 'sure replacement')}.")
    if not paths and not has_vault:
        said.append("This project has no CLAUDE.md or AGENTS.md; `tyl drift FILE` checks any markdown file.")
    elif not lines and not findings:
        said.append("No drift.")
    return said
