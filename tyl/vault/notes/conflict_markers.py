"""Find the two versions in a file that git left with conflict markers."""

import re

CONFLICT_MARKERS = "The note has git conflict markers; keep the lines that you want and delete the markers."

_MARKER = r"(?m)^\ufeff?(?:(<{7}|\|{7}|>{7})(?: .*)?|(={7}))\r?(?:\n|\Z)"


def sides(text: str) -> tuple[str, str] | None:
    """The whole text as each side had it, or None when it holds no complete conflict."""
    if "<<<<<<<" not in text:
        return None
    first, second, done = [], [], 0
    opening = base = middle = None
    for marker in re.finditer(_MARKER, text):
        sign = (marker[1] or marker[2])[0]
        if sign == "<":
            opening, base, middle = marker, None, None
        elif opening and not middle and sign == "|":
            base = base or marker
        elif opening and not middle and sign == "=":
            middle = marker
        elif opening and middle and sign == ">":
            shared = text[done : opening.start()]
            first += [shared, text[opening.end() : (base or middle).start()]]
            second += [shared, text[middle.end() : marker.start()]]
            done, opening = marker.end(), None
    return ("".join(first) + text[done:], "".join(second) + text[done:]) if first else None


def as_quoted(text: str) -> str:
    """Indent the markers of a conflict that a text only shows, so that git and tyl do not take it for a real one."""
    return re.sub(_MARKER, r" \g<0>", text) if sides(text) else text
