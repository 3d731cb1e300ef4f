"""Move notes into the project, for your team's agents.

Each note becomes a file in .tyl/, without your quotes, private passages and links to private notes, and gets a line in
tyl's block of AGENTS.md. You commit them like any other change. Without a NOTE, it brings that block up to date.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tyl.cli.options import caller_of
from tyl.host.errors import TylError
from tyl.host.messages import command_line, counted
from tyl.host.projects import find_project
from tyl.output.terminal import Report, agrees, harmless, is_interactive, styled
from tyl.share.agents_block import AGENTS_FILE, is_cut_by_codex, read_inside
from tyl.share.sharing import Sharing, folder_of, plan_files, plan_sharing, share, write_project_files

EXAMPLE = "tyl share install-packages-with-pnpm-not-npm-k3x9ab\ntyl share"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("notes", metavar="NOTE", nargs="*", help="a name, path, title or alias")
    parser.add_argument("--dry-run", action="store_true", help="show what would go, and change nothing")
    parser.add_argument("--yes", action="store_true", help="do not ask first")


def run(args: Namespace) -> Report:
    folder, commit = folder_of(find_project(Path.cwd())), None
    caller = caller_of(args) if args.notes else None
    sharing = plan_sharing(caller, args.notes) if caller else plan_files(folder)
    shown = _shown(sharing)
    if caller and is_interactive() and not (args.yes or args.dry_run or args.json):
        print(harmless(shown), end="\n\n")
        if not agrees(f"Share {counted(len(sharing.notes), 'note')} with everyone who can read this project?"):
            raise TylError("Nothing was shared; `tyl edit` changes a note.")
        shown = ""
    if args.dry_run:
        said = "This was a dry run, so nothing was changed."
    else:
        if caller:
            commit = share(caller, args.notes, sharing)
        else:
            write_project_files(folder, sharing)
        said = _next_steps(sharing, commit, folder.root)
    data = {"notes": sharing.notes, "files": list(sharing.files), "commit": commit}
    return Report(data, "\n\n".join(filter(None, (shown, said))))


def _shown(sharing: Sharing) -> str:
    parts = [f"{styled(note.file, 'bold')}\n{note.text.rstrip()}" for note in sharing.notes]
    others = [file for file in sharing.files if file not in (note.file for note in sharing.notes)]
    return "\n\n".join([*parts, f"This changes {', '.join(others)}."] if others else parts)


def _next_steps(sharing: Sharing, commit: str | None, root: Path) -> str:
    if not sharing.files:
        return "AGENTS.md is up to date. `tyl share NOTE` gives the team a note."
    where = [] if Path.cwd().resolve() == root else ["-C", str(root)]
    lines = [f"Nothing is committed yet: `{command_line('git', *where, 'add', *sharing.files)}`, then commit as usual."]
    lines += [f"{note.was} also stays in your vault, where it does more." for note in sharing.notes if note.kept]
    if is_cut_by_codex(read_inside(root, AGENTS_FILE)):
        lines.append("Codex reads only the first 32 KiB of AGENTS.md; move tyl's block up for those who have no tyl.")
    if commit:
        lines.append(f"A shared note holds on the branches that have it. `tyl undo {commit[:8]}` gives you yours back.")
    return "\n".join(lines)
