"""Score tyl's MCP `recall` tool beside an SQLite FTS5 baseline.

usage: python benchmarks/recall_quality.py DATA [SET...] [--every N] [--mixed-trust]

DATA holds one folder for each set, with corpus.jsonl (id, title, text, date, group) and queries.jsonl (text, relevant,
group). A query searches only its own group. `A:B` asks the corpus of set A with the queries of set B. TYL_MODEL names
the model, or `none`.

nDCG@10 and recall@5 are in percent. `kept` is the share of right first hits that are marked confident, and `silent` the
share of queries from an unrelated set that get no confident hit.
"""

import argparse
import asyncio
import json
import math
import random
import re
import sqlite3
import sys
import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import fmean

from mcp import ClientSession, StdioServerParameters, stdio_client

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.harness.sandbox import Sandbox
from tyl.search.model_setup import set_up_model
from tyl.search.search_model import wanted_model

ENGLISH_SETS = ["locomo-session", "locomo-facts", "stackfaq", "cosqa", "xquad-en"]
COLUMNS = ["FTS5 nDCG@10", "tyl nDCG@10", "FTS5 recall@5", "tyl recall@5", "kept", "silent"]


def read(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line]


def mark(marks, system, ranked, relevant):
    gains = [1 / math.log2(rank + 2) for rank in range(10)]
    found = sum(gain for gain, key in zip(gains, ranked, strict=False) if key in relevant)
    marks[f"{system} nDCG@10"].append(found / sum(gains[: len(relevant)]))
    marks[f"{system} recall@5"].append(len(set(ranked[:5]) & set(relevant)) / len(relevant))


def score_fts5(marks, documents, queries):
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(id UNINDEXED, title, text, tokenize='porter unicode61')")
        db.executemany("INSERT INTO notes VALUES (:id, :title, :text)", documents)
        for query in queries:
            words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query["text"]))
            rows = db.execute("SELECT id FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 10", [words])
            mark(marks, "FTS5", [key for (key,) in rows], query["relevant"])


def write_vault(box, documents, mixed_trust):
    box.run("tyl", "init", "--no-agents")
    chance = random.Random(0)
    for number, document in enumerate(documents):
        properties = {"type": "fact", "title": document["title"], "created": document["date"]}
        if mixed_trust:
            properties["source"] = chance.choice(["user", "agent"])
            properties["evidence"] = chance.choice(["validated", "observed", "hypothesis"])
        box.note(f"knowledge/n{number:05}.md", document["text"], **{k: v for k, v in properties.items() if v})
    box.commit()
    box.run("tyl", "index")
    return {f"n{number:05}": document["id"] for number, document in enumerate(documents)}


async def recall_each(box, queries):
    program = str(Path(sys.executable).with_name("tyl"))
    server = StdioServerParameters(command=program, args=["mcp"], env=box.env, cwd=box.home)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        answers = [await session.call_tool("recall", {"query": query["text"], "limit": 10}) for query in queries]
    return [answer.structured_content["results"] for answer in answers]


def score_tyl(marks, documents, queries, strays, model, mixed_trust):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        box = Sandbox(Path(home))
        box.env["TYL_MODEL"] = str(model.folder) if model else "none"
        ids = write_vault(box, documents, mixed_trust)
        answers = asyncio.run(recall_each(box, queries + strays))
        box.settle()
    for query, hits in zip(queries, answers, strict=False):
        ranked = [ids.get(hit["name"]) for hit in hits]
        mark(marks, "tyl", ranked, query["relevant"])
        if ranked and ranked[0] in query["relevant"]:
            marks["kept"].append(hits[0]["confident"])
    marks["silent"] += [not any(hit["confident"] for hit in hits) for hits in answers[len(queries) :]]


def score(name, options, model):
    corpus, _, asked = name.partition(":")
    unrelated = "locomo-facts" if corpus in ("cosqa", "stackfaq") else "cosqa"
    documents = read(options.data / corpus / "corpus.jsonl")
    queries = read(options.data / (asked or corpus) / "queries.jsonl")[:: options.every]
    strays = read(options.data / unrelated / "queries.jsonl")[::10]
    marks = defaultdict(list)
    for group in sorted({query["group"] for query in queries}):
        members, questions = ([row for row in rows if row["group"] == group] for rows in (documents, queries))
        score_fts5(marks, members, questions)
        score_tyl(marks, members, questions, strays, model, options.mixed_trust)
    return [100 * fmean(marks[column] or [math.nan]) for column in COLUMNS]


def print_row(name, cells):
    print(f"| {name} | " + " | ".join(cell if isinstance(cell, str) else f"{cell:.1f}" for cell in cells) + " |")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=ENGLISH_SETS)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth query")
    parser.add_argument("--mixed-trust", action="store_true", help="give each note a random source and evidence")
    options, rows = parser.parse_args(), []
    model = set_up_model(wanted_model())
    print_row("set", COLUMNS)
    print_row("---", ["---"] * len(COLUMNS))
    for name in options.sets:
        rows.append(score(name, options, model))
        print_row(name, rows[-1])
    print_row("mean", [fmean(column) for column in zip(*rows, strict=True)])


if __name__ == "__main__":
    main()
