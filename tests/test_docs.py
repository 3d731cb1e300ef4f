"""The manual's examples run, and its references lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest

from tests.harness.reference import PAGE, reference
from tyl.cli.main import COMMANDS, command_parser

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
AUTH = 'def validate_key(key):\n    if not key:\n        raise ValueError("no key")\n    return key in KEYS\n'


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))


def steady(output):
    """Without what differs from run to run: dates, commit ids and the random ends of names."""
    output = re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?", "DATE", output)
    return re.sub(r"(?<=\w)-[0-9a-z]{6}(?![\w-])|\b[0-9a-f]{7,10}\b", "", output).strip()


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs/index.md"], ids=lambda page: page.name)
def test_the_first_examples_print_what_they_show(box, page):
    project = box.project("api", {"src/auth.py": AUTH})
    steps = [
        step for block in blocks(page, "console") for step in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", block)
    ]
    assert steps
    for command, shown in steps:
        assert steady(box.run("sh", "-c", command, cwd=project).stdout) == steady(shown), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_every_command_in_the_manual_is_one_that_tyl_takes(page):
    for language, prompt in (("sh", ""), ("console", r"\$ ")):
        for line in re.findall(rf"(?m)^{prompt}(?:.*\| )?tyl (?!-)(.*)", "".join(blocks(page, language))):
            words = shlex.split(line, comments=True)
            name, *rest = words[: next((at for at, word in enumerate(words) if word in ("|", ">", "<", "&&")), None)]
            command_parser(name).parse_args(rest)
    text = page.read_text(encoding="utf-8")
    assert set(re.findall(r"`tyl ([a-z-]+)", text)) <= {*COMMANDS, "merge-driver"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_to_pages_and_headings(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    for path, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.is_file(), path
        if heading:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert heading in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_menu_lists_every_page():
    listed = re.findall(r"[\w/-]+\.md\b", (ROOT / "mkdocs.yml").read_text(encoding="utf-8"))
    assert sorted(ROOT / "docs" / name for name in listed) == PAGES[1:]


def test_the_command_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run `python -m tests.harness.reference`"


def test_ci_runs_the_readmes_test_line():
    assert blocks(ROOT / "README.md", "sh")[1] in (ROOT / ".ci/run").read_text(encoding="utf-8")
