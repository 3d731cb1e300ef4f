"""Dates as notes hold them and as people read them."""

import time
from datetime import UTC, date, datetime


def today() -> str:
    return date.today().isoformat()


def day_of(seconds: float) -> str:
    return date.fromtimestamp(seconds).isoformat()


def now() -> str:
    """A moment that sorts the same on every machine."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


def moment(seconds: float) -> str:
    """To the millisecond, for telling which of two things was said last."""
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def seconds(written: str) -> float:
    """Since the epoch, of a moment or of a day's start; 0 for anything else."""
    try:
        return datetime.fromisoformat(written).timestamp()
    except ValueError, OverflowError, OSError:
        return 0


def days_since(day: str) -> int:
    """Never less than 0, since another machine's clock may be ahead."""
    return max((date.today() - date.fromisoformat(day[:10])).days, 0)


def age(day: str) -> str:
    """`today`, `12 days ago`, `3 months ago`."""
    days = days_since(day)
    if days <= 1:
        return "yesterday" if days == 1 else "today"
    if days < 60:
        return f"{days} days ago"
    return f"{days // 30} months ago" if days < 730 else f"{days // 365} years ago"
