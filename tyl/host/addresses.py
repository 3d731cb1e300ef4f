"""Give one id to all the spellings of a repository's address."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
lazy import subprocess

SSH_WAIT_SECONDS = 3

# Applied in order, each to `host/path` in lower case.
_SAME_PLACE = (
    (r"^[^/]+/(?:.*/)?https?:/+", ""),  # a proxy that takes the whole address
    (r"^[^/]+/(?=(?:github\.com|gitlab\.com|bitbucket\.org)/[^/]+/.)", ""),
    (r"^(127\.0\.0\.1|localhost)/git/(?=[^/]+/.)", r"\1/"),  # a cloud sandbox's proxy
    (r"^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/", "dev.azure.com/"),
    (r"^([^./]+)\.visualstudio\.com(?:/defaultcollection)?/", r"dev.azure.com/\1/"),
    (r"^(dev\.azure\.com/[^/]+)/_git/([^/]+)$", r"\1/\2/\2"),  # a repository that is named like its Azure project
    (r"/_git/", "/"),
    (r"^(?:ssh|altssh|www)\.(?=[^/]+\.[^/]+/)", ""),
    # Bitbucket Server
    (r"^(?!(?:github|gitlab)\.com/)([^/]+)/(?:bitbucket/|stash/|git/)?scm/(?=[^/]+/[^/]+$)", r"\1/"),
)


def remote_id(url: str) -> str:
    """`host/path` as the address spells it, without credentials; empty for a folder."""
    address = re.fullmatch(
        r"(?:\w[\w+.-]*://(?:.*@)?([^/:@]+)(?::\d*)?/|(?:[^/]*@)?([^/:@\\]{2,}):(?!//))(.+)", url.strip()
    )
    if not address:
        return ""
    path = re.split(r"[?#]", address[3])[0].strip("/").removesuffix(".git")
    return f"{address[1] or address[2]}/{path}".lower()


@lru_cache(maxsize=256)  # every note's is asked for
def canonical(id: str) -> str:
    """The same for a host's SSH and HTTPS addresses, and through a proxy that names the host."""
    if id.startswith("/") or id[1:2] == ":":
        return id
    for pattern, replacement in _SAME_PLACE:
        id = re.sub(pattern, replacement, id)
    return id


def is_address(id: str) -> bool:
    """As opposed to a folder, or the name of a repository that has no remote."""
    return "/" in id and not Path(id).is_absolute()


def is_commit_id(id: str) -> bool:
    return len(id) in (40, 64) and not id.strip("0123456789abcdef")


def names_its_host(id: str) -> bool:
    """An SSH alias, a number or `localhost` does not say which host is behind it."""
    name, _, ending = id.partition("/")[0].rpartition(".")
    return bool(name) and ending.isalpha()


def path_of(id: str) -> str:
    return id.partition("/")[2]


def owner_of(id: str) -> str:
    """`host/owner`; empty for an id that is no address."""
    return "/".join(id.split("/")[:2]) if is_address(id) else ""


def expanded(url: str, instead_of: Mapping[str, str]) -> str:
    """As git rewrites it. `instead_of` gives what stands for each start of an address."""
    start = max((start for start in instead_of if url.startswith(start)), key=len, default=None)
    return url if start is None else instead_of[start] + url.removeprefix(start)


def ids_of(written: str, used: str) -> list[str]:
    """Every id of a remote, the most telling first. `used` is its address after `insteadOf`."""
    urls = [url for url in dict.fromkeys((written, used)) if remote_id(url)]
    if len(urls) == 2 and not names_its_host(remote_id(written)):  # a shorthand such as `work:api`
        del urls[0]
    spelled = [id for url in urls for id in (_behind_ssh_alias(url), remote_id(url))]
    return list(dict.fromkeys((*sorted(map(canonical, spelled), key=names_its_host, reverse=True), *spelled)))


def ssh_settings() -> Path:
    return Path.home() / ".ssh" / "config"


def _behind_ssh_alias(url: str) -> str:
    host, _, path = remote_id(url).partition("/")
    scheme, has_scheme, _ = url.partition("://")
    if (not has_scheme or "ssh" in scheme) and os.path.isfile(ssh_settings()):
        start = url.lower().find(host, url.find("@") + 1)
        # -G only prints the settings. Their `Host` lines match in the case that was written.
        command = ["ssh", "-G", "-F", str(ssh_settings()), "--", url[start : start + len(host)]]
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run(command, input=b"", capture_output=True, timeout=SSH_WAIT_SECONDS, check=False)
            if found := re.search(r"(?m)^hostname (\S+)", said.stdout.decode(errors="replace")):
                host = found[1].lower()
    return f"{host}/{path}"
