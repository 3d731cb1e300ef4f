"""Check each part of the setup, and say how to mend what is wrong."""

import re
from collections.abc import Iterator
from pathlib import Path

from tyl.clients.connecting import client_health
from tyl.health.problems import lint
from tyl.host import clock, failures, git
from tyl.host.errors import TylError
from tyl.host.messages import counted
from tyl.host.records import NamedTuple
from tyl.host.settings import machine_settings
from tyl.host.settings_keys import MACHINE_KEYS, VAULT_KEYS, settings_problems
from tyl.search.search_model import MULTILINGUAL_MODEL, NO_MODEL, current_model, wanted_model
from tyl.search.terms import mostly_not_english
from tyl.vault.commits import waiting_saves
from tyl.vault.damage import any_damage, explain_damage
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import visible_to
from tyl.vault.setup import missing_git_hooks
from tyl.vault.vault import FORMAT, Author, Caller, MemoryOffError, find_caller
from tyl.vault.working_tree import obstacle

OLDEST_GIT = (2, 38)
LANGUAGE_SAMPLE = 200
FAILURE_DAYS = 7


class Check(NamedTuple):
    name: str
    ok: bool
    message: str


def examine(folder: Path, author: Author, chosen_vault: str | None) -> list[Check]:
    checks = [Check("settings", False, problem) for problem in settings_problems(machine_settings(), MACHINE_KEYS)]
    try:
        checks.append(_git(folder))
        for check in _vault(find_caller(folder, author, chosen_vault)):
            checks.append(check)
    except MemoryOffError as choice:
        checks.append(Check("vault", True, str(choice)))
    except (TylError, OSError) as error:
        checks.append(Check("vault", False, failures.explain(error)))
    return [*checks, *_clients(), *_failures()]


def _git(folder: Path) -> Check:
    version = git.run(folder, "--version").strip()
    recent = tuple(map(int, re.findall(r"\d+", version)[:2])) >= OLDEST_GIT
    return Check(
        "git", recent, version if recent else f"{version} is too old; install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later."
    )


def _vault(caller: Caller) -> Iterator[Check]:
    vault = caller.vault
    yield from (Check("settings", False, problem) for problem in settings_problems(vault.settings, VAULT_KEYS))
    writable = vault.settings.get("format", FORMAT) <= FORMAT
    yield Check("vault", writable, str(vault.root) if writable else "Its format is newer than this tyl; upgrade tyl.")
    lock = vault.state.parent / "index.lock"
    if cause := any_damage(vault):
        yield Check("git data", False, explain_damage(cause))
    elif reason := obstacle(vault) or (lock.exists() and f"{lock} exists (if no git is running, delete it)"):
        yield Check("commits", False, f"Commits wait while {reason}.")
    elif waiting := waiting_saves(vault):
        yield Check("commits", False, f"{counted(len(waiting), 'save')} will be committed with the next write.")
    if missing := missing_git_hooks(vault):
        yield Check(
            "git hooks", False, f"{', '.join(missing)} will not run tyl; `tyl init` adds those that you have none of."
        )
    problems = lint(caller)
    yield Check(
        "notes",
        not problems,
        f"{counted(len(problems), 'problem')}; `tyl lint` lists them." if problems else "all readable",
    )
    yield _search(caller)


def _search(caller: Caller) -> Check:
    scope = visible_to(caller)._replace(sources=("user", "agent"), without_types=("identity",))
    notes, model = read_index(caller.vault, lambda index: index.notes(scope, LANGUAGE_SAMPLE)), current_model()
    if not (model and "multilingual" in model.name) and mostly_not_english(
        [f"{note.title} {note.body[:500]}" for note in notes]
    ):
        return Check("search", False, f"Most notes are not in English; run `tyl init --model {MULTILINGUAL_MODEL}`.")
    if model or wanted_model().lower() == NO_MODEL:
        return Check("search", True, f"keywords and {model.name}" if model else "keywords only, as chosen")
    return Check("search", False, f"Keywords only, since {wanted_model()} is missing; `tyl index` downloads it.")


def _clients() -> Iterator[Check]:
    for health in client_health():
        if health.problem:
            yield Check(health.client, False, health.problem)
        elif health.plugin:
            way = "; the plugin stands by, since `tyl install` connects it" if health.command else ", from the plugin"
            yield Check(health.client, True, f"hooks last fired {health.last_fired}{way}")
        else:
            yield Check(
                health.client,
                True,
                f"hooks last fired {health.last_fired}" if health.installed else "not on this machine",
            )


def _failures() -> Iterator[Check]:
    recent = [failure for failure in failures.recent() if clock.days_since(failure.time) <= FAILURE_DAYS]
    for failure in {failure[1:]: failure for failure in recent[-5:]}.values():
        yield Check(
            "failure", False, f"{failure.time} in {failure.where}: {failure.message} (log: {failures.log_path()})"
        )
