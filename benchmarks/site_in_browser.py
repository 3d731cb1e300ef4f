"""Search a real vault's site in Chromium, served and built, and measure what an edit costs the server.

usage: python -m benchmarks.site_in_browser REPOSITORY [--model MODEL] [--seed N]

REPOSITORY is a git repository of notes, such as obsidian-community/obsidian-hub; a clone of it is changed. Exits 1 if a
limit is passed. Linux only.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from playwright.sync_api import expect

from benchmarks.site_speed import seconds
from tests.harness.browser import chromium, file_server, running, search
from tests.harness.sandbox import Sandbox
from tyl.vault.notes.names import slug

TITLES, FEWEST_FIRST = 20, 19
EDITS, MOST_BARE_STARTS = 3, 100
PATIENCE = 300_000  # milliseconds


def adopt(box, repository):
    """With all of its folders included from the start, so that it is indexed once."""
    box.git("clone", "-q", repository, box.vault, cwd=box.home)
    box.git("remote", "remove", "origin")
    box.write("tyl.toml", "format = 1\n")
    box.commit()
    box.run("tyl", "init", "--no-agents")
    box.run("tyl", "index")
    box.settle(3600)


def uniquely_named(box):
    files = sorted(box.vault.glob("[!.]*/**/*.md"))
    uses = Counter(slug(file.stem) for file in box.vault.rglob("*.md"))
    return [file for file in files if uses[slug(file.stem)] == 1]


def cpu_seconds(process):
    """With those of its children, such as git."""
    ticks = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def titles_come_first(page, label, samples):
    counts = []
    for kind, titles in samples.items():
        missed = [title for title in titles if search(page, title).locator("b").all_text_contents()[:1] != [title]]
        counts.append(TITLES - len(missed))
        print(f"{label}, {kind}: {counts[-1]} of {TITLES} come first", *missed, sep="\n  missed: ", flush=True)
    return min(counts) >= FEWEST_FIRST


def edits_are_cheap(box, page, server, label, file):
    """The edit is a broken link, which the overview shows too."""
    costs = []
    for number in range(EDITS):
        bare = statistics.median(seconds(box, 1, sys.executable, "-c", "pass") for _ in range(9))
        before, word = cpu_seconds(server), f"{label.split()[-1]} edit {number}"
        file.write_text(f"{file.read_text()}\n\n[[{word}]]\n")
        expect(page.locator("main")).to_contain_text(word, timeout=PATIENCE)
        costs.append((cpu_seconds(server) - before, bare))
    print(
        f"An edit with {label} open:",
        ", ".join(f"{cost:.2f} s ({cost / bare:.0f} bare starts)" for cost, bare in costs),
    )
    return all(cost <= MOST_BARE_STARTS * bare for cost, bare in costs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--model", default="none")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        box, page, chance = Sandbox(Path(folder)), browser.new_page(), random.Random(args.seed)
        box.env["TYL_MODEL"], box.timeout = args.model, 3600
        page.set_default_timeout(PATIENCE)
        adopt(box, os.path.abspath(args.repository))
        new = box.note("edited.md", "Not yet.")
        box.commit()

        took = seconds(box, 1, "tyl", "site", "build", "--all")
        titles = sorted(
            node["title"] for node in json.loads((box.home / "tyl-site/graph/graph.json").read_bytes())["nodes"]
        )
        print(f"Built {len(titles):,} notes in {took:.0f} CPU seconds", flush=True)
        with_small_words = [title for title in titles if {"a", "to", "in"} & set(title.lower().split())]
        samples = {
            "any title": chance.sample(titles, TITLES),
            "with a, to or in": chance.sample(with_small_words, TITLES),
        }
        with running(file_server(box.home / "tyl-site")) as url:
            page.goto(url)
            passed = [titles_come_first(page, "Built", samples)]

        command = ["tyl", "site", "serve", "--port", "0", "--json"]
        with subprocess.Popen(command, cwd=box.home, env=box.env, stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["url"]
                old = chance.choice(uniquely_named(box))
                for label, address, file in (
                    ("the note", f"notes/{slug(old.stem)}.html", old),
                    ("the overview", "", new),
                ):
                    page.goto(url + address)
                    passed.append(edits_are_cheap(box, page, server, label, file))
                passed.append(titles_come_first(page, "Served", samples))
            finally:
                server.terminate()
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
