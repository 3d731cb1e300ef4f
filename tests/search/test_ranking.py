"""What a query finds, and in which order."""

import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tyl.search.documents import Document
from tyl.search.terms import dates_in, mostly_not_english

TEXTS = {
    "rust": "Call foo::bar() before the others.",
    "hooks": "Never commit with --no-verify.",
    "cpp": "The engine is written in C++.",
    "c": "The driver is written in C.",
    "rocket": "Mark releases with 🚀 in the title.",
    "snake": "Use validate_key for every check.",
    "camel": "The HTTPClient calls parseInvoice twice.",
    "commit": "Broken since 3f2a9c1d5e7b8a90123456789abcdef012345678.",
    "accents": "Le café de Zürich ferme tôt.",
    "russian": "Миграции базы данных запускаются только ночью.",
    "chinese": "数据库迁移只在夜间运行。",
    "japanese": "パスワードは毎月変更してください。",
    "korean": "배포는 금요일에 하지 않습니다.",
    "hindi": "किताब मेज़ पर है",
    "postgres": "We moved to PostgreSQL for its transactions.",
    "timeout": "The gateway raises a timeout after the handshake.",
}
DOCUMENTS = [Document(key, "", text) for key, text in TEXTS.items()]
QUERIES = {
    "foo::bar()": "rust",
    "--no-verify": "hooks",
    "C++": "cpp",
    "🚀": "rocket",
    "validateKey": "snake",
    "validating keys": "snake",
    "parse_invoice": "camel",
    "http client": "camel",
    "3f2a9c1d5e7b8a90123456789abcdef012345678": "commit",
    "3f2a9c1": "commit",
    "zurich CAFE": "accents",
    unicodedata.normalize("NFD", "Zürich"): "accents",
    "когда запускается миграция": "russian",
    "什么时候迁移数据库": "chinese",
    "パスワード": "japanese",
    "금요일 배포": "korean",
    "किताब": "hindi",
    "postgres": "postgres",
    "handhsake": "timeout",
    "gateway AND (": "timeout",
    'text:"gateway': "timeout",
}
FILLER = "Nothing much happened in this part of the long report. "


def first(engine, query):
    return next((match.key for match in engine.search(query)), None)


def test_code_and_every_script_are_searched_as_text(indexed, any_model):
    engine = indexed(any_model, DOCUMENTS)
    assert {query: first(engine, query) for query in QUERIES} == QUERIES


def test_a_pasted_log_finds_the_line_that_matters(indexed, any_model):
    lines = [f"2026-03-04 10:{number % 60:02} INFO worker-{number} req={number * 7919:x} ok" for number in range(1000)]
    lines.insert(500, "ERROR gateway timeout after handshake")
    assert first(indexed(any_model, DOCUMENTS), "\n".join(lines)) == "timeout"


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(), max_size=400), st.text(st.characters()))
def test_any_text_is_a_document_and_a_query(indexed, english, text, query):
    engine = indexed(english, [Document("it", query, f"{text} salmon {text}", query, query), *DOCUMENTS[:2]])
    assert "it" in [match.key for match in engine.search(f"{query} salmon")]
    for matches in (engine.search(query), engine.search(text, unasked=True)):
        assert all(0 < match.relevance <= 1 and len(match.snippet) <= 300 for match in matches)


def test_meaning_finds_what_shares_no_word(indexed, english):
    engine = indexed(english, [*DOCUMENTS, Document("it", "", "The physician prescribed antibiotics.")])
    assert first(engine, "doctor medication") == "it"


def test_a_question_in_another_language_is_answered(indexed, multilingual):
    engine = indexed(multilingual, [*DOCUMENTS[:8], Document("it", "", "The dog sleeps in the garden every morning.")])
    assert first(engine, "Где утром спит собака?") == "it"


def test_an_english_model_stays_out_of_other_scripts(indexed, english):
    engine = indexed(english, DOCUMENTS)
    for query in ("когда запускается миграция", "什么时候迁移数据库"):
        assert "meaning" not in engine.search(query)[0].parts


def test_names_count_for_more_than_a_mention(indexed, any_model):
    mention = Document("mention", "Weekly notes", "We spoke of the graph view and of k8s.")
    titled = Document("titled", "Graph view", "It draws the links between notes.")
    longer = Document("longer", "Graph view colours and groups", "It draws the links between notes.")
    aliased = Document("aliased", "Kubernetes", "It runs our containers.", keywords="k8s\nkube")
    engine = indexed(any_model, [mention, titled, longer, aliased])
    assert (first(engine, "graph view"), first(engine, "k8s")) == ("titled", "aliased")


def test_an_exact_title_beats_a_shorter_note_with_the_word_in_its_title(indexed, any_model):
    documents = [Document("exact", "Tags", FILLER * 60), Document("near", "Tags view", "Lists tags, tag by tag.")]
    assert first(indexed(any_model, documents), "tags") == "exact"


def test_words_together_beat_words_apart(indexed, any_model):
    apart = Document("apart", "", f"The connection is slow. {FILLER * 9}The pool is warm.")
    together = Document("together", "", f"The connection pool is slow. {FILLER * 9}The soup is warm.")
    assert first(indexed(any_model, [apart, together]), "pool connection") == "together"


def test_a_date_picks_among_equals(indexed, any_model):
    days = [f"2026-{month:02}-{day:02}" for month in range(1, 13) for day in range(1, 11)]
    engine = indexed(any_model, [Document(day, "", "Notes from the standup.", f"{day}T09:00") for day in days])
    assert first(engine, "standup on 7 November 2026") == "2026-11-07"
    assert first(engine, "standup in September").startswith("2026-09")


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("on May 3rd, 2026", "2026-05-03"),
        ("the 3rd of May 2026", "2026-05-03"),
        ("since 2026-05-03", "2026-05-03"),
        ("in Sept", "x-09-x"),
        ("plans for 2026", "2026-x-x"),
        ("it may fail on port 8080", None),
    ],
)
def test_dates_in_a_query(query, expected):
    assert next(iter(dates_in(query)), None) == expected


def test_trust_can_order_equals_but_not_lift_a_poor_answer(indexed, any_model):
    texts = {
        "a": "Rotate the signing keys monthly.",
        "b": "Rotate the signing keys yearly.",
        "c": "Keys are by the door.",
    }
    matches = indexed(any_model, [Document(key, "", text) for key, text in texts.items()]).search("rotate signing keys")
    assert matches[0].relevance == 1
    assert matches[1].relevance > 0.5
    assert matches[2].relevance < 0.01


def test_the_snippet_is_the_passage_that_answers(indexed, any_model):
    answer = "The boiler is serviced every October."
    engine = indexed(any_model, [Document("long", "Report", f"{FILLER * 2000}{answer}\n\n{FILLER * 50}")])
    snippet = engine.search("when is the boiler serviced")[0].snippet
    assert snippet.startswith(answer)
    assert snippet.endswith("…")
    assert len(snippet) <= 241
    assert engine.search("report")[0].snippet.startswith("Nothing much")


def test_the_snippet_of_unspaced_text(indexed):
    filler = "今天的天气很好，我们去了公园。" * 60
    snippet = (
        indexed(None, [Document("long", "", f"{filler}数据库迁移只在夜间运行。{filler}")]).search("迁移")[0].snippet
    )
    assert snippet.startswith("数据库迁移只在夜间运行。今天")


def test_notes_that_call_for_a_multilingual_model():
    english = [TEXTS["hooks"], "def main(): return os.getcwd()", "pnpm, Vite, TypeScript", "Meet José in Zürich."]
    others = [TEXTS["russian"], TEXTS["chinese"], "Die Datenbank wird jede Nacht auf den Server kopiert."]
    others += ["Il faut lancer les tests avant de fusionner la branche.", "用 validate_key 检查每一个请求"]
    assert [text for text in english + others if mostly_not_english([text])] == others
    assert mostly_not_english([*others, *english[:2]])
    assert not mostly_not_english([*english, *others[:2]])
    assert not mostly_not_english([])
