"""Headless OpenCode as a provider. It serves many vendors at once, so a session names the model that it ran on."""

import json

from tyl.host.models.model_choice import overridden_name
from tyl.host.models.provider import Reply, Request, failure, headless, last_of_each_type, unfenced, with_schema

_VARIABLES = {"OPENCODE_DISABLE_CLAUDE_CODE": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_AUTO_SHARE": "0"}


def send(request: Request) -> Reply:
    own, chosen = request.model.name, overridden_name(request.model)
    is_same_vendor = not own or own.partition("/")[0] == chosen.partition("/")[0]
    name = chosen if is_same_vendor else own
    with headless(request) as opencode:
        instructions = opencode.folder / opencode.file("instructions.md", with_schema(request))
        agent = {"mode": "primary", "prompt": f"{{file:{instructions.as_posix()}}}", "permission": {"*": "deny"}}
        opencode.file("opencode.json", json.dumps({"agent": {"tyl": agent}, "share": "disabled", "snapshot": False}))
        opencode.env.update(_VARIABLES, PWD=str(opencode.folder), OPENCODE_DISABLE_PROJECT_CONFIG="0")
        done = opencode.run(
            *("run", "--pure", "--format", "json", "--agent", "tyl", "--title", "tyl"),
            *(("--model", name) if name else ()),
            stdin=request.prompt,
        )
        last = last_of_each_type(done.stdout)
        for session in {event["sessionID"] for event in last.values() if "sessionID" in event}:
            opencode.run("session", "delete", "--pure", session)
    try:
        text, used = last["text"]["part"]["text"], last["step_finish"]["part"]
        tokens = used["tokens"]["input"], used["tokens"]["output"]
    except LookupError:
        error = last.get("error", {}).get("error", {})
        raise failure("OpenCode", error.get("data", {}).get("message") or done.stderr[-200:]) from None
    return Reply(unfenced(text), name or "opencode", *tokens, used.get("cost", 0))
