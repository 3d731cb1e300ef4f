"""The one line that the user sees when a session starts."""

from tyl.host import failures
from tyl.host.wording import counted
from tyl.memory.primer.fence import clipped
from tyl.memory.primer.primer import Primer
from tyl.memory.remember.news import take_news
from tyl.storage.proposals.reminder import review_reminder
from tyl.storage.store.caller import Caller


def greeted(caller: Caller, primer: Primer, *news: str) -> Primer:
    """Tells of each new rule and each failure once, so only part 1 calls this. `news` is added to the line."""
    said = [f"tyl: {counted(primer.rules, 'rule')} and {counted(primer.others, 'note')} loaded"]
    parts, news = primer.parts, (take_news(caller, own_session=False), *news, review_reminder(caller.vault))
    if failure := failures.take_unseen():
        problem = f"{clipped(failure.where, 40)} failed: {clipped(failure.message, 200)} `tyl doctor` has more"
        said.append(problem)
        parts = (f"{parts[0]}\nIn tyl's background work, {problem}.", *parts[1:])
    return primer._replace(parts=parts, greeting=" · ".join((*said, *filter(None, news))))
