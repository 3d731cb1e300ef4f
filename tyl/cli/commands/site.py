"""See the vault as a website, or publish the notes that you have marked.

`serve` shows you everything. `build` and `publish` take only the notes with `publish: true`, or those chosen under
[site] in tyl.toml.
"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from contextlib import nullcontext, suppress

from tyl.cli.options import Subcommands, caller_of
from tyl.host.messages import counted
from tyl.output.terminal import Report, agrees, is_interactive, tell
from tyl.vault.vault import absolute
lazy from tyl.site.build import build_site, why_withheld
lazy from tyl.site.serve import open_server, opened_in_browser
lazy from tyl.site.workflow import add_workflow, plan_publishing

EXAMPLE = "tyl site serve --open\ntyl site build --out public"
LISTED_FILES = 20

_PUBLIC = "A GitHub Pages site is public, even when its repository is private."


def arguments(parser: ArgumentParser) -> None:
    actions = Subcommands(parser)
    serve = actions.add("serve", "Show the whole vault on this machine, as it changes.", "tyl site serve --open")
    serve.add_argument("--port", type=_port, help="listen on this port; 0 takes any that is free")
    serve.add_argument("--open", action="store_true", help="open it in your browser")
    build = actions.add("build", "Write a static site of the marked notes.", "tyl site build --out public")
    build.add_argument("--out", metavar="DIR", type=absolute, help="by default beside the vault, as in ~/tyl-site")
    build.add_argument("--all", action="store_true", help="every note, with history and proposals; keep it private")
    build.add_argument("--allow-empty", action="store_true", help="write a site even if no note is marked")
    publish = actions.add(
        "publish", "Add a workflow that puts the marked notes on GitHub Pages.", "tyl site publish --dry-run"
    )
    publish.add_argument(
        "--from",
        dest="source",
        default="",
        metavar="URL",
        help="where the workflow gets tyl; by default, where you did",
    )
    publish.add_argument("--dry-run", action="store_true", help="only list the notes")


def run(args: Namespace) -> Report:
    return {"serve": _serve, "build": _build, "publish": _publish}[args.action](args)


def _serve(args: Namespace) -> Report:
    with open_server(caller_of(args), args.port) as server, suppress(KeyboardInterrupt):
        said = f"The whole vault is at {server.url}, for you only. Ctrl+C stops it."
        print(json.dumps({"url": server.url}) if args.json else said, flush=True)
        with opened_in_browser(server.url) if args.open else nullcontext():
            server.serve_forever()
    return Report(None, "")


def _build(args: Namespace) -> Report:
    caller = caller_of(args)
    built = build_site(caller, args.out, everything=args.all, allow_empty=args.allow_empty)
    notes = counted(len(built.notes), "note")
    lines = [f"Wrote {notes} and {counted(len(built.attachments), 'attachment')} to {built.out}"]
    if built.all:
        lines.append(
            f"It holds unmarked notes, their history and quotes, machine names, preferences and "
            f"{counted(built.proposals, 'proposal')}; host it only behind a login."
        )
        if caller.vault.is_private(""):
            lines.append("Folders that are not under `include` in tyl.toml are left out.")
    else:
        lines += _listed([*built.notes, *built.attachments], LISTED_FILES)
        lines += map(why_withheld, built.withheld[:LISTED_FILES])
    return Report(built, "\n".join(lines))


def _publish(args: Namespace) -> Report:
    caller = caller_of(args)
    plan = plan_publishing(caller, args.source)
    heading = (
        f"Anyone will be able to read {counted(len(plan.notes), 'note')} with their attachments, and any marked later:"
    )
    warning = "\n".join((_PUBLIC, heading, *_listed(plan.notes, len(plan.notes))))
    if asks := is_interactive() and not args.dry_run:
        tell(warning)
        if not agrees("Add the workflow?"):
            return Report(plan, "Nothing was changed.")
    elif args.json:
        tell(_PUBLIC)
    if args.dry_run:
        return Report(plan, warning)
    steps = f"Added {plan.workflow}. On GitHub, set Settings > Pages > Source to GitHub Actions; then run `tyl sync`."
    return Report(add_workflow(caller, plan), steps if asks else f"{warning}\n{steps}")


def _listed(paths: Sequence[str], most: int) -> list[str]:
    rest = [f"  and {len(paths) - most:,} more; --json lists them all"] if len(paths) > most else []
    return [*(f"  {path}" for path in paths[:most]), *rest]


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)
