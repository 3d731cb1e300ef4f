"""Whether a file fits a note's glob."""

lazy from fnmatch import fnmatchcase


def matches(pattern: str, path: str) -> bool:
    """As in .gitignore, plus `{a,b}`: a pattern without a slash fits at any depth, and a folder fits its files."""
    head, brace, rest = pattern.partition("{")
    if brace and "}" in rest and pattern.count("{") <= 4:
        options, _, tail = rest.partition("}")
        return any(matches(head + option.strip() + tail, path) for option in options.split(","))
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
    """Compiling a pattern is slow, and a hook may try hundreds. Most fail on their plain text."""
    if "[" in step:
        return name == step or fnmatchcase(name, step)
    if "*" not in step and "?" not in step:
        return name == step
    return all(text in name for text in step.replace("?", "*").split("*")) and fnmatchcase(name, step)
