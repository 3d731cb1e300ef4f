"""Headless Gemini CLI as a provider."""

import json
import uuid

from tyl.host.client_folders import gemini_folder
from tyl.host.files import cache_folder, write_atomic
from tyl.host.models.model_choice import Size, overridden_name
from tyl.host.models.provider import Reply, Request, SignedOutError, failure, headless, unfenced, with_schema

_MODELS = {Size.HAIKU: "flash", Size.SONNET: "pro", Size.OPUS: "pro"}
_OPTIONS = ("--output-format", "json", "--extensions", "none", "--allowed-mcp-server-names", "none")
_SETTINGS = {
    "tools": {"core": []},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False},
    "general": {"maxAttempts": 1},
}
_SIGNED_OUT = 41  # its exit status


def send(request: Request) -> Reply:
    name, session = overridden_name(request.model) or _MODELS[request.model.size], str(uuid.uuid4())
    # Always the same folder, since Gemini CLI keeps a list of every one that it has run in.
    workspace = cache_folder() / "tyl-model"
    write_atomic(workspace / ".gemini" / "settings.json", json.dumps(_SETTINGS), durable=False)
    with headless(request) as gemini:
        instructions = gemini.folder / gemini.file("instructions.md", with_schema(request))
        gemini.env.update(GEMINI_SYSTEM_MD=str(instructions), GEMINI_CLI_TRUST_WORKSPACE="true", NO_BROWSER="true")
        # A leading slash would make it a command, and `@path` would send that file.
        prompt = f"Input:\n{request.prompt}".replace("@", "\\@")
        try:
            done = gemini._replace(folder=workspace).run(
                *_OPTIONS, "--model", name, "--session-id", session, stdin=prompt
            )
        finally:
            for chat in gemini_folder().glob(f"tmp/{workspace.name}*/chats/session-*-{session[:8]}.json*"):
                chat.unlink()
    if done.returncode == _SIGNED_OUT:
        raise SignedOutError("Gemini CLI is not signed in, so it cannot be tyl's model; run `gemini` and sign in.")
    try:
        result = json.loads(done.stdout)
        text, (model, used) = result["response"], next(iter(result["stats"]["models"].items()))
        tokens = used["tokens"]["prompt"], used["tokens"]["candidates"]
    except ValueError, LookupError, TypeError, StopIteration:
        raise failure("Gemini CLI", done.stderr[-200:] or done.stdout) from None
    return Reply(unfenced(text).replace("\\\\@", "@").replace("\\@", "@"), model, *tokens, 0)
