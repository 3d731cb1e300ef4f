"""Headless Copilot CLI as a provider. Which models an account has varies, so it runs on the user's own choice."""

import json
import os
import shutil
from contextlib import suppress

from tyl.host.client_folders import copilot_folder
from tyl.host.models.model_choice import overridden_name
from tyl.host.models.provider import Reply, Request, SignedOutError, failure, headless, unfenced, with_schema

# An empty list of tools would mean all of them.
_OPTIONS = (
    "--silent", "--available-tools=none", "--no-custom-instructions", "--disable-builtin-mcps", "--no-remote-export",
    "--no-auto-update", "--trust-folder", "--usage-output-file", "usage.json",
)  # fmt: skip
_ACCOUNT_AND_MODEL = ("config.json", "settings.json", "providers.json")


def configured_vendor() -> str:
    return "other" if os.environ.get("COPILOT_PROVIDER_BASE_URL") else "github"


def send(request: Request) -> Reply:
    name = overridden_name(request.model)
    with headless(request) as copilot:
        # A home of its own, or the call would start the user's servers and stay in their searchable history.
        home = copilot.folder / "home"
        for folder in (home, copilot.folder / ".github" / "copilot"):
            folder.mkdir(parents=True)
        for file in _ACCOUNT_AND_MODEL:
            with suppress(FileNotFoundError):
                shutil.copy(copilot_folder() / file, home)
        copilot.env["COPILOT_HOME"] = str(home)
        copilot.file(".github/copilot/settings.json", json.dumps({"disableAllHooks": True}))
        prompt = f"{with_schema(request)}\n\nInput:\n{request.prompt}"
        done = copilot.run(*_OPTIONS, *(("--model", name) if name else ()), stdin=prompt)
        if "No authentication information" in done.stderr:
            raise SignedOutError("Copilot CLI is not signed in, so it cannot be tyl's model; run `copilot login`.")
        if done.returncode:
            raise failure("Copilot CLI", done.stderr or done.stdout)
        try:
            model, used = next(iter(json.loads((copilot.folder / "usage.json").read_bytes())["modelMetrics"].items()))
            tokens = used["usage"]["inputTokens"], used["usage"]["outputTokens"]
        except OSError, ValueError, LookupError, StopIteration:
            raise failure("Copilot CLI", done.stderr or done.stdout) from None
    return Reply(unfenced(done.stdout), model, *tokens, 0)
