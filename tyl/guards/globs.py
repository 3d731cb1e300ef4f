"""Whether a file fits a note's glob."""

lazy from fnmatch import fnmatchcase


def matches(pattern: str, path: str) -> bool:
    """As in .gitignore, plus `{a,b}`: a pattern without a slash fits at any depth, and a folder fits its files."""
    head, brace, rest = pattern.partition("{")
    if brace and "}" in rest and pattern.count("{") <= 4:
        options, _, tail = rest.partition("}")
        return any(matches(head + option.strip() + tail, path) for option in options.split(","))
    plain = pattern.removeprefix("./").replace("?", "*").replace("/", "*").split("*")
    if "[" not in pattern and not all(text in path for text in plain):
        return False  # a hook may try hundreds, and compiling each is slow
    wanted = pattern.removeprefix("./").strip("/").split("/")
    parts = path.split("/")
    reached = set(range(len(parts))) if "/" not in pattern.rstrip("/") else {0}
    for step in wanted:
        if step == "**":
            reached = set(range(min(reached), len(parts) + 1))
        elif not (reached := {at + 1 for at in reached if at < len(parts) and _fits(parts[at], step)}):
            return False
    return True


def _fits(name: str, step: str) -> bool:
    """A name such as `[id].tsx` is also meant as it is written."""
    return name == step or (not set(step).isdisjoint("*?[") and fnmatchcase(name, step))
