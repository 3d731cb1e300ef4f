"""The ledger of this machine's model calls, and the daily cap that it enforces."""

import json
from collections.abc import Callable
from enum import Enum, auto
from pathlib import Path

from tyl.host.clock import today
from tyl.host.files import cache_folder, locked, write_atomic
from tyl.host.models.model_choice import Provider
from tyl.host.models.provider import LimitError, Reply
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings

DAILY_CALLS = 50
DAILY_DOLLARS = 1.0
_DAYS_KEPT = 31


class Trigger(Enum):
    AUTOMATIC = auto()  # nobody asked: stops at the cap, and after a usage-limit error
    COMMAND = auto()  # the user ran a command: stops at the cap
    APPROVED = auto()  # the user saw how many calls it takes and agreed: outside the cap


class Cap(NamedTuple):
    calls: int
    dollars: float


class Usage(NamedTuple):
    """One day's, by the local clock."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    dollars: float = 0
    approved_calls: int = 0  # the part of `calls` that is outside the cap
    approved_dollars: float = 0
    limited: tuple[str, ...] = ()  # the providers that reported their usage limit


def daily_cap() -> Cap:
    settings = machine_settings()
    return Cap(settings.get("daily_calls", DAILY_CALLS), settings.get("daily_dollars", DAILY_DOLLARS))


def usage_by_day() -> dict[str, Usage]:
    """The last month's, by `YYYY-MM-DD`."""
    try:
        days = json.loads(_ledger().read_bytes())
        return {day: Usage(**fields | {"limited": tuple(fields["limited"])}) for day, fields in days.items()}
    except FileNotFoundError, ValueError:
        return {}


def usage_today() -> Usage:
    return usage_by_day().get(today(), Usage())


def why_stopped(provider: Provider, trigger: Trigger = Trigger.AUTOMATIC) -> str:
    """Why no such call may be made for the rest of the day; empty if it may."""
    used, cap = usage_today(), daily_cap()
    if trigger is Trigger.AUTOMATIC and provider in used.limited:
        return f"{provider} reported its usage limit, so tyl waits until tomorrow; `tyl crystallize` tries now."
    spent = used.calls - used.approved_calls >= cap.calls or used.dollars - used.approved_dollars >= cap.dollars
    if spent and trigger is not Trigger.APPROVED:
        return (
            f"Today's cap on model calls ({cap.calls} calls or ${cap.dollars:.2f}) is reached; wait until tomorrow, "
            f"or raise `daily_calls` or `daily_dollars` in {machine_settings().path}."
        )
    return ""


def start_call(provider: Provider, trigger: Trigger) -> None:
    """Count a call before it is made, so that neither a crash nor a second process gets past the cap."""

    def count(used: Usage) -> Usage:
        if reason := why_stopped(provider, trigger):
            raise LimitError(reason)
        approved = 1 if trigger is Trigger.APPROVED else 0
        return used._replace(calls=used.calls + 1, approved_calls=used.approved_calls + approved)

    _update(count)


def record_reply(provider: Provider, trigger: Trigger, reply: Reply) -> None:
    _update(
        lambda used: used._replace(
            input_tokens=used.input_tokens + reply.input_tokens,
            output_tokens=used.output_tokens + reply.output_tokens,
            dollars=used.dollars + reply.dollars,
            approved_dollars=used.approved_dollars + (reply.dollars if trigger is Trigger.APPROVED else 0),
            limited=tuple(name for name in used.limited if name != provider),
        )
    )


def record_limit(provider: Provider) -> None:
    _update(lambda used: used._replace(limited=tuple({*used.limited, provider})))


def _update(change: Callable[[Usage], Usage]) -> None:
    with locked(_ledger().with_suffix(".lock")):
        days = usage_by_day() | {today(): change(usage_today())}
        write_atomic(_ledger(), json.dumps({day: days[day]._asdict() for day in sorted(days)[-_DAYS_KEPT:]}))


def _ledger() -> Path:
    return cache_folder() / "usage.json"
