"""Memos as both the command line and MCP give them."""

from collections.abc import Sequence

from tyl.host.messages import one_line
from tyl.mind.memos import Memo, OpenedMemo, Priority
from tyl.output.terminal import Report, styled, table


def listed_report(memos: Sequence[Memo]) -> Report:
    rows = table(
        ("read" if memo.read else "unread", memo.created, _about(memo), one_line(memo.title, 60), memo.name)
        for memo in memos
    )
    return Report({"memos": memos}, rows or "No memos.")


def opened_report(opened: OpenedMemo) -> Report:
    memo = opened.memo
    head = f"{styled(memo.title, 'bold')}\n{styled(f'{memo.created}, {_about(memo)}', 'dim')}"
    return Report(
        {**memo._asdict(), "body": opened.body}, head if opened.body == memo.title else f"{head}\n\n{opened.body}"
    )


def _about(memo: Memo) -> str:
    priority = memo.priority if memo.priority not in (Priority.NORMAL, memo.type) else ""
    return " ".join(
        filter(None, (priority, memo.type, memo.sender and f"from {memo.sender}", memo.to and f"to {memo.to}"))
    )
