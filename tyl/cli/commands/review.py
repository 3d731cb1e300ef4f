"""Decide on all that waits for you: proposals, repairs, conflicts and heard rules.

On a terminal it walks through them, each with its evidence or your own sentence. Elsewhere it lists them. It first
drafts a repair for each note whose code was renamed or moved.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from tyl.cli.options import Subcommands, caller_of
from tyl.host.errors import TylError, UsageError
from tyl.host.messages import counted, one_line
from tyl.output.conflict_reports import conflict_text
from tyl.output.terminal import Report, Style, edit_text, harmless, is_interactive, styled, table
from tyl.recall.lookup import find_note
from tyl.remember.curating import Heard, confirm, forget, forgotten_text, list_heard, replace_text
from tyl.review.deciding import (
    Reviewed,
    ShownProposal,
    accept,
    find_proposals,
    notice_pull_requests,
    reject,
    require_main,
    show_all,
)
from tyl.review.proposals import Proposal, proposed_files
from tyl.review.repairs import propose_repairs
from tyl.review.waiting import as_decisions
from tyl.sync.contradictions import BOTH, Conflict, conflicts, resolve
from tyl.vault.vault import Caller, require_person

EXAMPLE = "tyl review\ntyl review accept 3f2a9c1d 77b0e412\ntyl review reject --all"
_DIFF_STYLES: dict[str, Style] = {"+++": "bold", "---": "bold", "+": "green", "-": "red", "@@": "cyan"}


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser, "walk")
    actions.add("list", "List all that waits.", "tyl review list")
    for name, summary in (
        ("show", "Show proposals with their evidence and diff."),
        ("accept", "Commit proposals to main."),
        ("reject", "Drop proposals for good, on every machine."),
    ):
        action = actions.add(name, summary, f"tyl review {name} 3f2a9c1d")
        action.add_argument("ids", nargs="*", metavar="ID", help="a proposal's id, or its first four characters")
        action.add_argument("--all", action="store_true", help="all that wait")
    edit = actions.add("edit", "Change a proposal in your editor, and accept the result.", "tyl review edit 3f2a9c1d")
    edit.add_argument("ids", nargs=1, metavar="ID", help="a proposal's id")


def run(args: Namespace) -> Report:
    ids = getattr(args, "ids", None) or None
    if "all" in args and [args.all, bool(ids)].count(True) != 1:
        raise UsageError(f"Give either the ids to {args.action} or --all; `tyl review list` has the ids.")
    caller = caller_of(args)
    walks = args.action == "walk" and is_interactive() and caller.is_person and not args.json
    if walks or args.action in _DEEDS:
        require_person(caller, "decide on a proposal")
        notice_pull_requests(caller.vault)
    if args.action in _DEEDS:
        decided = _DEEDS[args.action](caller, find_proposals(caller.vault, ids))
        return Report({"proposals": decided}, _outcomes(decided) or "No proposal is waiting.")
    if args.action == "show":
        return _shown(caller, find_proposals(caller.vault, ids))
    if caller.is_person:
        require_main(caller.vault)
        propose_repairs(caller)
    proposals, disputed, heard = find_proposals(caller.vault, None), conflicts(caller), list_heard(caller)
    if walks and (proposals or disputed or heard):
        return _walk_all(caller, proposals)
    decisions = len(as_decisions(proposals))
    hint = f"{counted(decisions, 'decision')}; use `tyl review show|accept|reject ID`, or `tyl review` on a terminal."
    parts = [f"{_listed(proposals)}\n{hint}"] if proposals else []
    parts += [*map(_conflict_text, disputed), *map(_heard_text, heard)]
    parts += ["`tyl confirm NAME` makes one your own, and `tyl forget NAME` takes it back."] if heard else []
    listed = show_all(caller.vault, proposals)
    data = {"proposals": listed, "decisions": decisions, "conflicts": disputed, "heard": heard}
    return Report(data, "\n\n".join(parts) or "Nothing is waiting for you.")


def _shown(caller: Caller, proposals: Sequence[Proposal]) -> Report:
    listed = show_all(caller.vault, proposals)
    data = {"proposals": listed, "decisions": len(as_decisions(proposals)), "heard": []}
    return Report(data, "\n\n".join(map(_detailed, listed)) or "No proposal is waiting.")


def _walk_all(caller: Caller, proposals: Sequence[Proposal]) -> Report:
    """Each kind is read when its turn comes, since one decision can settle another."""
    decided, goes_on = _walk(caller, proposals)
    if goes_on and _walk_conflicts(caller, conflicts(caller)):
        walk_heard(caller, list_heard(caller))
    left = len(as_decisions(find_proposals(caller.vault, None))) + len(conflicts(caller)) + len(list_heard(caller))
    return Report({"proposals": decided}, f"\n{counted(left, 'decision')} left." if left else "\nThat was all.")


def _walk(caller: Caller, proposals: Sequence[Proposal]) -> tuple[list[Reviewed], bool]:
    """Returns what was decided, and False if the user quit."""
    decisions, decided = as_decisions(proposals), list[Reviewed]()
    queue = [(f"{number}/{len(decisions)}", group) for number, group in enumerate(decisions, 1)]
    while queue:
        place, group = queue.pop(0)
        if len(group) == 1:
            text, choices = _detailed(show_all(caller.vault, group)[0]), ("accept", "reject", "edit", "skip", "quit")
        else:
            text = f"{styled('Housekeeping among the notes that agents wrote', 'bold')}\n{_listed(group)}"
            choices = ("accept", "reject", "one by one", "skip", "quit")
        print(harmless(f"\n{styled(place, 'dim')} {text}"))
        choice = _choose(choices)
        if choice == "quit":
            return decided, False
        if choice == "one by one":
            queue[:0] = [(f"{place}, {number} of {len(group)}", [each]) for number, each in enumerate(group, 1)]
        elif choice != "skip":
            try:
                results = _DEEDS[choice](caller, group)
            except TylError as error:
                print(harmless(styled(str(error), "red")))
                continue
            print(harmless(_outcomes(results)))
            decided += results
    return decided, True


def _walk_conflicts(caller: Caller, disputed: Sequence[Conflict]) -> bool:
    """Returns False if the user quit."""
    for conflict in disputed:
        print(harmless(f"\n{_conflict_text(conflict)}"))
        if conflict.markers:
            continue
        sides = {f"{number} {side.machine or side.name}": side.path for number, side in enumerate(conflict.sides, 1)}
        choice = _choose((*sides, BOTH, "skip", "quit"))
        if choice == "quit":
            return False
        if choice != "skip":
            try:
                done = resolve(caller, conflict.sides[0].path, sides.get(choice, BOTH))
                print(harmless(f"Kept the text of {' and '.join(done.kept)}."))
            except TylError as error:
                print(harmless(styled(str(error), "red")))
    return True


def _conflict_text(conflict: Conflict) -> str:
    return f"{styled('conflict', 'bold')} {conflict_text(conflict)}"


def walk_heard(caller: Caller, heard: Sequence[Heard]) -> None:
    """They are in force already, so skipping costs nothing."""
    if len(heard) > 1:
        print(harmless("\n" + "\n\n".join(map(_heard_text, heard)) + "\n"))
        choice = _choose(("confirm all", "one by one", "quit"))
        if choice == "confirm all":
            print(f"Confirmed {counted(len([confirm(caller, each.path) for each in heard]), 'note')}.")
        if choice != "one by one":
            return
    for each in heard:
        print(harmless(f"\n{_heard_text(each)}"))
        try:
            match _choose(("confirm", "forget", "edit", "skip", "quit")):
                case "confirm":
                    print(harmless(f"Confirmed {confirm(caller, each.path).name}"))
                case "forget":
                    print(harmless(forgotten_text(each.name, forget(caller, each.path))))
                case "edit":
                    note, before = find_note(caller, each.path), caller.vault.read(each.path)
                    replace_text(caller, note, before, edit_text(before, PurePosixPath(each.path).name))
                    print(harmless(f"Confirmed {confirm(caller, each.path).name}"))
                case "quit":
                    return
        except TylError as error:
            print(harmless(styled(str(error), "red")))


def _heard_text(heard: Heard) -> str:
    reach = "all projects" if heard.everywhere else heard.project
    often = f" ({heard.times} times, in these or other words)" if heard.times > 1 else ""
    rows = [("You said", f'"{heard.quote}"{often}'), (heard.type.title(), heard.text)]
    rows += [("In place of", title) for title in heard.replaced]
    heading = f"{styled('heard', 'bold')} {heard.name} {styled(f'(for {reach})', 'dim')}"
    return "\n  ".join([heading, *table(rows).splitlines()])


def _choose(choices: Sequence[str]) -> str:
    question = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    while True:
        typed = input(harmless(f"{question}? ")).strip().lower()
        if chosen := [choice for choice in choices if typed and choice.startswith(typed)]:
            return chosen[0]


def _edit(caller: Caller, proposals: Sequence[Proposal]) -> list[Reviewed]:
    files = proposed_files(caller.vault, proposals)[0]
    edited = {path: edit_text(text, PurePosixPath(path).name) for path, text in files.items() if text is not None}
    if not all(text.strip() for text in edited.values()):
        raise TylError("A note was left empty, so the proposal still waits; reject it if you do not want it.")
    return accept(caller, proposals, edited)


_DEEDS: dict[str, Callable[[Caller, Sequence[Proposal]], list[Reviewed]]] = {
    "accept": accept,
    "reject": reject,
    "edit": _edit,
}


def _listed(proposals: Sequence[Proposal]) -> str:
    return table((each.id, each.kind, each.summary) for each in proposals)


def _outcomes(decided: Sequence[Reviewed]) -> str:
    return table((each.outcome or "dropped, as its note has changed", each.id, each.summary) for each in decided)


def _detailed(shown: ShownProposal) -> str:
    diff = [
        next((styled(line, style) for start, style in _DIFF_STYLES.items() if line.startswith(start)), line)
        # Even a colour code in a note could make an added line look like context.
        for line in shown.diff.replace("\x1b", "␛").splitlines()
    ]
    heading = styled(one_line(f"{shown.kind} {shown.id}: {shown.summary}"), "bold")
    return "\n".join([heading, one_line(shown.reason), *(f"  {one_line(line)}" for line in shown.evidence), "", *diff])
