"""List the notes that have gone stale, and what replaced their code."""

from argparse import ArgumentParser, Namespace
from itertools import groupby

from tyl.cli.options import caller_of
from tyl.drift.checks import check_all
from tyl.drift.findings import NOTICES, Finding, FindingKind
from tyl.host.errors import UsageError
from tyl.host.messages import counted
from tyl.output.terminal import Report, styled
lazy from tyl.review.repairs import propose_repairs

EXAMPLE = "tyl drift\ntyl drift --here --check\ntyl drift --propose"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--here", action="store_true", help="only this project's notes")
    parser.add_argument("--check", action="store_true", help="exit 1 if there is a finding; notices do not count")
    parser.add_argument("--propose", action="store_true", help="propose a repair for each sure successor")


def run(args: Namespace) -> Report:
    caller = caller_of(args)
    if args.here and not caller.project:
        raise UsageError("--here needs a project; run it from the project's folder.")
    projects = caller.project_ids if args.here else ()
    found = check_all(caller, projects)
    findings = [finding for finding in found if finding.kind not in NOTICES]
    notices = [finding for finding in found if finding.kind in NOTICES]
    data: dict[str, object] = {"findings": findings, "notices": notices}
    lines = [*_listed(findings), *([] if findings else ["No drift."])]
    lines += ["", "Notices, which `--check` lets pass:", *_listed(notices)] if notices else []
    if args.propose:
        data["proposals"] = proposals = propose_repairs(caller, projects)
        lines += [
            "",
            f"{counted(len(proposals), 'repair')} to decide on with `tyl review`."
            if proposals
            else "Nothing to propose.",
        ]
    elif any(finding.kind in (FindingKind.RENAMED, FindingKind.MOVED) and finding.commit for finding in findings):
        lines += ["", "`tyl drift --propose` drafts the repairs."]
    return Report(data, "\n".join(lines), int(args.check and bool(findings)))


def _listed(findings: list[Finding]) -> list[str]:
    width = max((len(finding.kind) for finding in findings), default=0)
    lines = []
    for note, group in groupby(findings, key=lambda finding: finding.note):
        lines += [styled(note, "bold"), *(f"  {finding.kind:{width}}  {finding.message}" for finding in group)]
    return lines
