"""Count the secrets that redaction misses in another scanner's samples, and its alarms in ordinary repositories.

python -m benchmarks.secrets_found CREDSWEEPER_CLONE [REPOSITORY...] [--show]
"""

import json
import subprocess
import sys
from collections import Counter
from zlib import crc32

from tyl.host.secrets.redact import find_secrets, redact

FILES_EACH = 150
MOST_BYTES = 50_000
ENDINGS = (".md", ".py", ".ts", ".tsx", ".js", ".go", ".rs", ".rb", ".kt", ".swift", ".yml", ".yaml", ".toml", ".sh")


def git(repository: str, *words: str, stdin: bytes = b"") -> bytes:
    return subprocess.run(["git", "-C", repository, *words], input=stdin, capture_output=True, check=True).stdout


def misses(clone: str, show: bool) -> None:
    """Each finding that CredSweeper's tests expect, on its own line. Only the "open" half is ever shown."""
    samples = {
        (place["line"], place["value"], finding["rule"], place["path"])
        for finding in json.loads(git(clone, "show", "HEAD:tests/data/output.json"))
        if len(finding["line_data_list"]) == 1
        for place in finding["line_data_list"]
        if place["value"] in place["line"]
    }
    named = ("Password", "Secret", "Token", "Key", "API", "Auth", "Credential", "URL Credentials")
    total, missed = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
    seen = set()
    for line, value, rule, path in sorted(
        samples, key=lambda sample: (not sample[2].startswith((*named, "CMD")), sample)
    ):
        if (line, value) in seen or rule in ("UUID", "Salt", "Nonce"):  # these three are no credentials
            continue
        seen.add((line, value))
        half = "held out" if crc32(line.encode(errors="replace")) % 2 else "open"
        key = half, "by name or command" if rule in named or rule.startswith("CMD") else "by a vendor's format"
        total[key] += 1
        if redact(line).text.count(value) == line.count(value):
            missed[key] += 1
            if show and half == "open":
                print(f"missed {rule} in {path.rpartition('/')[2]}: {line.strip()[:130]}")
    for key in sorted(total):
        print(f"{', '.join(key)}: missed {missed[key]} of {total[key]}")


def alarms(repositories: list[str], show: bool) -> None:
    """In a fixed sample of each one's code and docs, without tests, which hold made-up secrets."""
    lines = flagged = 0
    for repository in repositories:
        listed = (entry.split(maxsplit=4) for entry in git(repository, "ls-tree", "-rl", "HEAD").decode().splitlines())
        files = [
            (blob, path)
            for _, _, blob, size, path in listed
            if path.endswith(ENDINGS) and size.isdigit() and int(size) <= MOST_BYTES
            if not any(word in path.lower() for word in ("test", "spec", "fixture"))
        ]
        chosen = sorted(files)[:FILES_EACH]
        data, at = git(repository, "cat-file", "--batch", stdin="".join(f"{blob}\n" for blob, _ in chosen).encode()), 0
        for _, path in chosen:
            start = data.index(b"\n", at) + 1
            at = start + int(data[at:start].split()[2]) + 1
            text = data[start : at - 1].decode(errors="replace")
            numbers = sorted({secret.line for secret in find_secrets(text)})
            lines, flagged = lines + text.count("\n"), flagged + len(numbers)
            for number in numbers if show else ():
                print(f"alarm {path.rpartition('/')[2]}: {text.split('\n')[number - 1].strip()[:130]}")
    print(f"{flagged} alarms in {lines:,} lines of {len(repositories)} repositories")


if __name__ == "__main__":
    clone, *repositories = (word for word in sys.argv[1:] if word != "--show")
    misses(clone, "--show" in sys.argv)
    alarms(repositories, "--show" in sys.argv)
