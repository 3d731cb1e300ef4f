"""When a match is sure enough to put before an agent. The prompts and their answers are model-labelled."""

import subprocess
import sys

import pytest

from tyl.search.documents import Document

NOTES = [
    Document("key", "Check API keys with validate_key", "It also applies the rate limit."),
    Document(
        "lambda", "Lambda cold starts are slow with the full SDK", "Import only the clients that a handler needs."
    ),
    Document("sentry", "Sentry drops events over 1 MB", "Trim request bodies before attaching them."),
    Document("cluster", "Kubernetes", "Our clusters are upgraded each spring.", keywords="k8s\nops"),
    Document("friday", "No releases on Fridays", "Support is away at weekends. If the build is red, do not continue."),
]
ON_SUBJECT = {
    "hey, before we go on with the cleanup, could you look at where validate_key is called and tidy it a bit?": "key",
    "the first request to the lambda takes ages, I guess it's a cold start. can you see what we could do?": "lambda",
    "some errors never show up in Sentry, I wonder if those events get dropped somewhere. please investigate": "sentry",
    "I have to write up how we run things on k8s for the new people, can you make a start on that for me?": "cluster",
    "it's Friday afternoon but I'd really like to get this release out, so go ahead and tag it": "friday",
    "sentry": "sentry",
}
OFF_SUBJECT = [
    "yes",
    "continue",
    "ok, go on",
    "thanks! now check that the page still looks right and import the icons that it needs",
    "why does the date picker start on Sunday? please make it start on Monday and add a test",
    "what is the tallest mountain in Africa",
    "把这个按钮改成蓝色",
    "?!",
]


def given(engine, prompt):
    return [match.key for match in engine.search(prompt, unasked=True)]


def sure(engine, prompt):
    return [match.key for match in engine.search(prompt, unasked=True) if match.confident]


@pytest.mark.parametrize("size", [1, 5])
def test_chatty_prompts_in_a_new_vault(indexed, any_model, size):
    for start in range(0, len(NOTES), size):
        notes = NOTES[start : start + size]
        engine, held = indexed(any_model, notes), {note.key for note in notes}
        expected = {prompt: [key] if key in held else [] for prompt, key in ON_SUBJECT.items()}
        expected |= {prompt: [] for prompt in OFF_SUBJECT}
        assert {prompt: given(engine, prompt) for prompt in expected} == expected


@pytest.mark.parametrize("prompt", ["run the tests", "fix the lint errors", "rebase on main and open a PR", "lgtm"])
def test_a_prompt_that_only_steers_the_work_gets_nothing(indexed, any_model, prompt):
    note = Document(
        "it", "The flaky uploader", "To run the tests or fix lint errors, rebase on main and open a PR. LGTM."
    )
    engine = indexed(any_model, [*NOTES, note])
    assert given(engine, prompt) == []
    assert given(engine, f"{prompt}, for the flaky uploader") == ["it"]


def test_one_shared_word_is_never_a_sure_hit(indexed, any_model):
    prompt = "write a function that returns the nth prime, with a limit on the size of the input"
    assert sure(indexed(any_model, NOTES), prompt) == []


def test_weak_matches_are_returned_but_marked(indexed, any_model):
    matches = indexed(any_model, NOTES).search("the speed limit on German motorways in heavy rain")
    assert matches
    assert not any(match.confident for match in matches)


@pytest.mark.parametrize("name", ["charge_card", "chargeCard", "src/billing.py", "--no-verify", "E1102", "PayError"])
def test_an_identifier_is_enough_in_a_long_prompt(indexed, any_model, name):
    note = Document("it", "Payments", f"{'Some history of the matter comes first. ' * 30}Take care with {name}.")
    engine = indexed(any_model, [*NOTES, note])
    chatter = "so I was reading about gardening and bicycles over lunch, and anyway, what do you make of"
    assert given(engine, f"{chatter} {name}? No hurry.") == ["it"]
    assert given(engine, f"{chatter} it? No hurry.") == []


def test_a_brand_name_is_not_an_identifier(indexed, any_model):
    engine = indexed(any_model, [*NOTES, Document("it", "Avatars are cached for a day", "They come from GitHub.")])
    assert sure(engine, "rewrite the intro so that it sounds friendlier, then push the branch to GitHub") == []


def test_prompts_in_another_language(indexed, multilingual):
    note = Document("it", "The database backup runs every night", "The copy is kept for thirty days.")
    engine = indexed(multilingual, [*NOTES, note])
    assert sure(engine, "Сколько дней хранится ночная резервная копия базы данных?") == ["it"]
    assert sure(engine, "Какая самая высокая гора в Африке?") == []


def test_a_prompt_that_deserves_nothing_or_that_its_wording_settles_loads_no_model(tmp_path, english):
    script = """
import pathlib, sys
from tyl.search.documents import Document
from tyl.search.engine import Engine
from tyl.search.search_model import find_model
engine = Engine(pathlib.Path(sys.argv[1]), find_model(sys.argv[2]))
if sys.argv[3] == "index":
    engine.update([Document("it", "Sentry drops large events", "Please check the size first.")])
print(len(engine.search(sys.argv[3], unasked=True)), "numpy" in sys.modules)
"""

    def run(prompt):
        return subprocess.check_output([sys.executable, "-c", script, tmp_path, english.folder, prompt], text=True)

    run("index")
    assert run("please check that the logo is centred").split() == ["0", "False"]
    assert run("sentry drops events").split() == ["1", "False"]
    assert run("send large events to the queue").split() == ["1", "True"]
