"""List the rules that hold in this project, and whose word each is."""

from argparse import ArgumentParser, Namespace

from tyl.cli.options import caller_of
from tyl.host.messages import one_line
from tyl.output.terminal import Report, table
from tyl.recall.listing import list_rules, summary

EXAMPLE = "tyl rules\ntyl rules --all"


def arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="those of every project")


def run(args: Namespace) -> Report:
    listed = list_rules(caller_of(args), all_projects=args.all)
    rows = table(
        (
            one_line(rule.title, 80),
            "heard" if rule.is_heard else rule.author or rule.source,
            rule.project or "all projects",
            rule.name,
            listed.mark(rule),
        )
        for rule in listed.notes
    )
    data = {
        "rules": [summary(rule) | {"heard": rule.is_heard, "warnings": listed.warnings(rule)} for rule in listed.notes]
    }
    return Report(data, rows or 'No rules yet; `tyl remember "Always ..."` adds one.')
