import subprocess
import time

import pytest

from tests.dream.dreaming import (
    APP,
    accept_all,
    ago,
    blocks,
    dreamt,
    finding,
    insight,
    kinds,
    model,
    pending,
    plant,
    plant_heard,
    plant_session,
    reject_all,
    scripted,
    verdict,
)
from tests.harness.mock_model import Answer, HttpError, Silence, serving, text_of
from tests.harness.real_clients import need_provider
from tyl.dream.asking import NOTE_CHARACTERS
from tyl.dream.phases import Phase
from tyl.host.models.model_choice import Size

OLD, NEW = "The dev server listens on port 8080", "The dev server listens on port 9090"
FIRST = "The checkout tests failed until Redis was restarted"
SECOND = "Restarted Redis again, and the checkout tests passed"
LESSON = "Restart Redis when the checkout tests fail."
POOL, UPLOADS = "Database pool exhaustion freezes the reports page", "Image uploads hold a connection while resizing"
HUNCH = "Image uploads that hold a connection may cause the pool exhaustion."
NPM, PNPM = "Use npm, not pnpm.", "Use pnpm, not npm."
SKIP, FOR_DOCS = "Skip the slow tests before a push.", "skip the slow tests when only docs changed"


def plant_ports(box, **properties):
    plant(box, "old", OLD, days=3, **properties)
    plant(box, "new", NEW, **properties)


def plant_sessions(box):
    plant_session(box, "monday", f"{FIRST}. Renamed the cart.", days=3, title="Cart")
    plant_session(box, "tuesday", f"{SECOND}. Tidied the footer.", title="Footer")


def sessions_shown(requests):
    return [" ".join(shown.values()) for shown in map(blocks, requests) if "SESSION s1" in shown]


def test_a_contradiction_comes_with_a_quote_from_both_notes(box):
    plant_ports(box)
    with model(box, verdicts=[verdict("contradict", "on port 8080", "on port 9090")]):
        (proposal,) = dreamt(box).proposals

    assert proposal.kind == "contradict"
    assert OLD in "".join(proposal.evidence)
    assert NEW in "".join(proposal.evidence)
    assert "Tyl-Model: claude-haiku" in box.git("log", "-1", "dream/laptop")


def test_the_later_note_supersedes_the_earlier_and_stays_the_agents(box):
    plant(box, "old", OLD, days=3, source="user")
    plant(box, "new", NEW)
    with model(box, verdicts=[verdict("replaces", NEW, OLD)]):
        assert kinds(dreamt(box)) == ["supersede"]
    accept_all(box)

    assert box.tyl("show", "old")["status"] == "superseded"
    assert box.tyl("show", "new")["source"] == "agent"


def test_an_earlier_note_cannot_supersede_a_later(box):
    plant_ports(box)
    with model(box, verdicts=[verdict("replaces", OLD, NEW)]):
        assert kinds(dreamt(box)) == ["contradict"]


@pytest.mark.parametrize("name", ["old", "new"])
@pytest.mark.parametrize("deed", ["edit", "forget"])
def test_a_contradiction_goes_when_either_note_is_corrected_or_forgotten(box, name, deed):
    plant_ports(box)
    with model(box, verdicts=[verdict("contradict", OLD, NEW)]):
        assert kinds(dreamt(box)) == ["contradict"]

    plant(box, name, "The dev server picks a free port") if deed == "edit" else box.tyl("forget", name)

    assert pending(box) == []


def test_a_contradiction_that_went_stale_is_redone_but_a_waiting_one_costs_nothing(box):
    plant_ports(box)
    with model(box, verdicts=[verdict("contradict", OLD, NEW)]):
        assert [dreamt(box).cost.calls for _ in range(2)] == [1, 0]
        plant_ports(box, tags=["dev"])
        assert pending(box) == []
        assert kinds(dreamt(box)) == ["contradict"]


def test_a_waiting_link_gives_way_to_a_contradiction(box):
    plant_ports(box)
    assert kinds(dreamt(box)) == ["link"]
    with model(box, verdicts=[verdict("contradict", OLD, NEW)]):
        dreamt(box)

    assert [proposal.kind for proposal in pending(box)] == ["contradict"]


def test_a_faithful_merge_is_proposed(box):
    short, long = "Deploys to staging need the VPN.", "Staging deploys need the VPN and take 20 minutes."
    plant(box, "short", short, days=2)
    plant(box, "long", long)
    with model(box, verdicts=[verdict("same", short, long, merged=long)]):
        (proposal,) = dreamt(box).proposals

    assert (proposal.kind, proposal.routine) == ("merge", False)


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        ("Staging deploys need the VPN.", "Staging deploys need the VPN for 20 minutes.", None),
        ("Staging deploys need the VPN.", "Staging deploys need the VPN, see `vpn up`.", None),
        ("Staging deploys need the VPN.", "Staging deploys need the VPN, see [[vpn]].", None),
        ("Staging deploys need the VPN.", "Staging deploys need the VPN, see https://example.com/vpn.", None),
        (OLD, NEW, "The dev server listens on port 8080 or 9090"),
        ("Staging deploys need the VPN.", "Deploys to staging need a VPN.", "Staging deploys need the VPN on 443."),
        ("Staging deploys need the VPN.", "Deploys to staging need a VPN.", "Staging deploys need the VPN: `vpn up`"),
        ("Staging deploys need the VPN.", "Deploys to staging need a VPN.", ""),
    ],
)
def test_a_merge_that_drops_or_invents_a_literal_is_not_proposed(box, one, other, merged):
    plant(box, "one", one, days=2)
    plant(box, "other", other)
    with model(box, verdicts=[verdict("same", one, other, merged=one if merged is None else merged)]):
        result = dreamt(box)

    assert (result.proposals, len(result.dropped)) == ([], 1)


@pytest.mark.parametrize(
    ("one", "other", "merged"),
    [
        (NPM, PNPM, NPM),
        ("Always use npm, not pnpm.", "Use pnpm, not npm, in this repo.", "Always use npm, not pnpm, in this repo."),
        (f"Do not push. {NPM}", PNPM, f"Do not push. {NPM}"),
        ("Use npm. Avoid pnpm.", "Use pnpm. Avoid npm.", "Use npm. Avoid pnpm."),
        ("Run migrations before deploys.", "Run deploys before migrations.", "Run migrations before deploys."),
        (NPM, "Always use npm, not pnpm.", "Always use pnpm, not npm."),
    ],
)
def test_words_that_changed_places_are_not_merged_whatever_the_model_says(box, one, other, merged):
    plant(box, "one", one, days=2)
    plant(box, "other", other)
    with model(box, verdicts=[verdict("same", one, other, merged=merged)]):
        result = dreamt(box)

    assert result.proposals == []
    assert ["in another order" in reason for reason in result.dropped] == [True]


def test_the_model_alone_judges_whether_other_words_say_the_same(box):
    one, other = "Never squash feature commits.", "Keep feature commits apart."
    plant(box, "one", one, days=2)
    plant(box, "other", other)
    with model(box, verdicts=[verdict("same", one, other, merged=one)]):
        assert kinds(dreamt(box)) == ["merge"]


def test_the_model_and_the_user_see_a_heard_wording_with_its_quote(box):
    plant_heard(box, "heard", SKIP, FOR_DOCS)
    plant(box, "other", other := "Run the slow tests before a push.")
    with model(box, verdicts=[verdict("contradict", FOR_DOCS, other)]) as requests:
        (proposal,) = dreamt(box).proposals

    assert f"{SKIP} The user's own words: {FOR_DOCS}" in " ".join(blocks(requests[0]).values())
    assert FOR_DOCS in "".join(proposal.evidence)


@pytest.mark.parametrize(
    ("properties", "merged", "stays"),
    [
        ({"source": "user"}, "Skip the slow tests before each push.", "other"),
        ({"source": "user"}, SKIP, None),
        ({"source": "agent"}, SKIP, "heard"),
        ({"source": "agent"}, "Skip the slow tests before each push.", None),
        ({"source": "user", "quote": "no slow tests on my branch"}, SKIP, None),
    ],
)
def test_a_merge_never_parts_a_heard_wording_from_its_quote(box, properties, merged, stays):
    plant_heard(box, "heard", SKIP, FOR_DOCS)
    plant(box, "other", other := "Skip the slow tests before each push.", **properties)
    with model(box, verdicts=[verdict("same", SKIP, other, merged=merged)]):
        result = dreamt(box)
    accept_all(box)

    assert [proposal.notes[0] for proposal in result.proposals] == [stays] * bool(stays)
    assert len(result.dropped) == (not stays)
    assert [box.tyl("show", name)["body"].strip() for name in ("heard", "other")] == [SKIP, other]
    assert box.tyl("show", "heard")["quote"] == FOR_DOCS


@pytest.mark.parametrize(
    ("name", "quotes"),
    [
        ("contradict", (NEW, "It moved last spring")),
        ("replaces", (NEW, NEW)),
        ("same", (NEW, "erver")),
        ("related", ("", "")),
    ],
)
def test_a_verdict_with_an_invented_quote_is_not_proposed(box, name, quotes):
    plant_ports(box)
    with model(box, verdicts=[verdict(name, NEW, OLD, quotes=quotes, merged=NEW)]):
        result = dreamt(box)

    assert result.proposals == []
    assert "quote was not found" in result.dropped[0]


@pytest.mark.parametrize(
    "said",
    [{"pair": 7}, {"verdict": "fade"}, {"path": "../../.bashrc"}, {"pair": "identity/soul.md"}],
    ids=["another pair", "a fade", "a path", "a protected note"],
)
def test_a_model_cannot_name_a_note_or_a_path(box, said):
    plant_ports(box, type="rule", source="user", pinned=True)
    sound = {"pair": 1, "verdict": "contradict", "quote_a": "dev server", "quote_b": "dev server"}
    with model(box, Answer({"verdicts": [{**sound, "reason": "", "merged": "", **said}]})) as requests:
        assert dreamt(box).proposals == []

    assert sum("PAIR 1 NOTE A" in blocks(request) for request in requests) == 1


def test_what_holds_across_sessions_becomes_an_agents_note_with_its_sources(box):
    plant_sessions(box)
    with model(box, findings=[finding(LESSON, FIRST, SECOND)]):
        (proposal,) = dreamt(box).proposals
    accept_all(box)

    note = box.tyl("show", proposal.notes[0])
    assert (note["source"], note["project"], note["type"]) == ("agent", APP, "lesson")
    assert sorted(note["derived_from"]) == ["[[monday]]", "[[tuesday]]"]
    assert "Tyl-Source: user" not in box.git("log", "-1")


@pytest.mark.parametrize(
    "found",
    [
        finding(LESSON, FIRST, "Redis was restarted every night"),
        finding(LESSON, FIRST),
        finding("Restart Redis 7 when the checkout tests fail.", FIRST, SECOND),
        finding("Restart Redis when the checkout tests fail in ../../etc/passwd", FIRST, SECOND),
        finding(LESSON, FIRST, SECOND, type="rule"),
        finding(LESSON, FIRST, SECOND, type="../../hooks"),
    ],
)
def test_a_finding_that_fails_a_check_of_its_facts_is_not_proposed(box, found):
    plant_sessions(box)
    with model(box, findings=[found]) as requests:
        assert dreamt(box).proposals == []

    assert sessions_shown(requests)


@pytest.mark.parametrize("fate", ["pending", "rejected", "forgotten", "known"])
def test_a_finding_does_not_come_back_in_other_words(box, fate):
    plant_sessions(box)
    with model(box, findings=[finding(LESSON, FIRST, SECOND)]):
        (proposal,) = dreamt(box).proposals
    {"pending": pending, "rejected": reject_all}.get(fate, accept_all)(box)
    if fate == "forgotten":
        box.tyl("forget", proposal.notes[0])
    plant_session(box, "friday", "Wrote the changelog.")

    again = finding("When the checkout tests fail, restart Redis and they pass.", FIRST, SECOND)
    with model(box, findings=[again]) as requests:
        assert dreamt(box).proposals == []
    assert sessions_shown(requests)


def test_the_model_is_shown_what_is_known_retired_or_waiting_but_nothing_of_others(box):
    plant_sessions(box)
    with model(box, findings=[finding(LESSON, FIRST, SECOND)]):
        dreamt(box)
    plant(box, "known", known := "The checkout tests need Redis.", project=APP)
    plant(box, "retired", retired := "Redis is restarted by hand.", status="superseded")
    plant(box, "foreign", "The kiln has checkout tests and Redis.", project="example.com/acme/other")
    plant(box, "ada", "Ada restarted Redis for the checkout tests.", folder="people")
    plant_session(box, "friday", "Wrote the changelog.")
    with model(box) as requests:
        dreamt(box)

    (shown,) = sessions_shown(requests)
    assert all(text.rstrip(".") in shown for text in (known, retired, LESSON))
    assert "kiln" not in shown and "Ada" not in shown


@pytest.mark.parametrize(("text", "proposed"), [(NPM, []), (PNPM, ["new"])])
@pytest.mark.parametrize("fate", [reject_all, accept_all])
def test_a_finding_that_was_decided_blocks_itself_but_not_its_opposite(box, fate, text, proposed):
    def dream_of(text, *quotes):
        for quote in quotes:
            plant_session(box, quote.split()[0], quote)
        with model(box, findings=[finding(text, *quotes)]):
            return kinds(dreamt(box, phase=Phase.NREM))

    assert dream_of(NPM, "Installing took npm", "Building took npm") == ["new"]
    fate(box)

    assert dream_of(text, "Linting needed another package manager", "Testing needed it too") == proposed


def test_a_finding_that_turns_its_quotes_around_is_not_proposed(box):
    quotes = [f"On {day} we chose to use pnpm, not npm" for day in ("Monday", "Tuesday")]
    for number, quote in enumerate(quotes):
        plant_session(box, f"session-{number}", quote)
    with model(box, findings=[finding(NPM, *quotes)]):
        result = dreamt(box)

    assert (result.proposals, result.dropped) == ([], ["A finding put the words of its quotes in another order."])


def test_sessions_are_read_once_and_one_that_syncs_late_is_not_missed(box):
    plant_sessions(box)
    plant_session(box, "elsewhere", "Tuned the kiln.", project="example.com/acme/other")
    with model(box) as requests:
        dreamt(box)
        dreamt(box)
        assert len(sessions_shown(requests)) == 1

        plant_session(box, "late", "Upgraded the linter.", days=40)
        dreamt(box, since=ago(10))
        assert len(sessions_shown(requests)) == 1
        dreamt(box)

    assert "Upgraded the linter" in sessions_shown(requests)[1]
    assert "kiln" not in text_of(requests)


@pytest.mark.parametrize(
    ("projects", "expected"), [((APP, APP), APP), ((APP, ""), APP), ((APP, "example.com/acme/site"), "unknown")]
)
def test_an_insight_is_a_hypothesis_that_stays_out_of_other_projects(box, projects, expected):
    plant(box, "pool", POOL, days=60, project=projects[0])
    plant(box, "uploads", UPLOADS, project=projects[1])
    with model(box, connect=insight(HUNCH, POOL, UPLOADS)) as requests:
        (proposal,) = dreamt(box, phase=Phase.REM, size=Size.OPUS).proposals
    accept_all(box)

    note = box.tyl("show", proposal.notes[0])
    assert (note["type"], note["evidence"], note["project"]) == ("insight", "hypothesis", expected)
    assert sorted(note["derived_from"]) == ["[[pool]]", "[[uploads]]"]
    assert ["opus" in request["model"] for request in requests] == [True]


@pytest.mark.parametrize(
    "connect",
    [
        insight(HUNCH, POOL, "Uploads leak sockets"),
        insight(f"{HUNCH} Raise max_connections to 500.", POOL, UPLOADS),
        insight(f"{HUNCH} See [[soul]].", POOL, UPLOADS),
        insight(f"{HUNCH} See https://example.com.", POOL, UPLOADS),
    ],
)
def test_an_unfounded_insight_is_not_proposed(box, connect):
    plant(box, "pool", POOL, days=60)
    plant(box, "uploads", UPLOADS)
    with model(box, connect=connect):
        result = dreamt(box)

    assert (result.proposals, len(result.dropped)) == ([], 1)


def test_rem_asks_all_three_models_and_most_pairs_yield_nothing(box):
    for number in range(12):
        plant(box, f"note-{number}", f"a{number}x b{number}x", days=7 * number)
    with model(box) as requests:
        assert not any(dreamt(box, phase=Phase.REM).proposals for _ in range(4))

    assert {request["model"].split("-")[1] for request in requests} == {"haiku", "sonnet", "opus"}
    assert len({frozenset(blocks(request).values()) for request in requests}) == len(requests) == 12


def test_cues_and_urgent_memos_choose_what_is_looked_at(box):
    for number in range(30):
        plant(box, f"note-{number}", f"a{number}x b{number}x", days=number)
    plant(box, "pool", POOL, days=60)
    plant(box, "uploads", UPLOADS, days=70)
    plant(box, "dead", "The fax line hums.", days=400)
    box.write("dream-cues.md", "<!--\n- a1x\n-->\n- [x] a2x\n*\u00a0[[pool]]\n")
    plant(box, "memo", "Look into image uploads.", folder="shared/memos", type="memo", priority="urgent")
    plant(box, "calm", "Look into a3x.", folder="shared/memos", type="memo")
    with model(box) as requests:
        result = dreamt(box, phase=Phase.TMR)

    assert [cue.paths for cue in result.cues] == [("knowledge/pool.md",), ("knowledge/uploads.md",)]
    assert sorted(POOL in blocks(request)["NOTE A"] for request in requests) == [False, True]
    assert result.proposals == []


def test_private_notes_people_and_projects_that_are_off_reach_no_model(machine):
    for name, body in (("a", OLD), ("b", NEW), ("c", OLD)):
        plant(machine, name, f"{body} in the diary", days=400, folder="diary")
    machine.run("tyl", "init", "--no-agents")
    machine.run("tyl", "project", "use", "off", cwd=machine.project("secret"))
    plant_ports(machine, folder="tyl/knowledge")
    plant(machine, "pool", POOL, days=60, folder="tyl/knowledge")
    plant(machine, "ada", f"{OLD} for Ada", days=400, folder="tyl/people")
    plant(machine, "off", f"{OLD} in secret", days=30, folder="tyl/knowledge", project="example.com/acme/secret")
    machine.write("tyl/dream-cues.md", "- [[a]] and [[ada]]\n- dev server port\n")
    with model(machine) as requests:
        dreamt(machine)

    assert NEW in text_of(requests)
    for word in ("diary", "Ada", "secret"):
        assert word not in text_of(requests)
    assert "diary" not in machine.git("log", "-p", "--all")


def test_by_default_notes_go_only_to_the_client_that_worked_on_their_project(box):
    plant_ports(box, project=APP)
    plant(box, "x", "The kiln fires at 900 degrees", project="example.com/acme/other")
    plant(box, "y", "The kiln fires at 950 degrees", project="example.com/acme/other")
    plant_session(box, "monday", FIRST, client="codex")
    plant_session(box, "tuesday", SECOND, client="codex")
    with serving(box, then=Answer({"verdicts": []})) as requests:
        need_provider("claude-code")
        box.env["TYL_LLM"] = "auto"
        assert "no model" in dreamt(box, dry_run=True).skipped[0]
        box.hook("UserPromptSubmit", box.project(), prompt="hello")
        box.settle()
        dreamt(box)

    assert NEW in text_of(requests)
    assert "kiln" not in text_of(requests)
    assert FIRST not in text_of(requests)


@pytest.mark.parametrize("failure", [HttpError(500), HttpError(429, "rate_limit_error"), "{not json"])
def test_a_failed_call_is_made_again_by_the_next_dream(box, failure):
    plant_ports(box)
    plant(box, "dead", "The fax line hums.", days=400)
    with model(box, failure, verdicts=[verdict("contradict", OLD, NEW)]):
        first = dreamt(box)
        assert "later dream" in first.skipped[0]
        assert "fade" in kinds(first)
        assert kinds(dreamt(box)) == ["contradict"]


def test_a_dream_that_runs_out_of_budget_goes_on_later(box):
    plant_ports(box)
    plant_sessions(box)
    with model(box, verdicts=[verdict("contradict", OLD, NEW)], findings=[finding(LESSON, FIRST, SECOND)]) as requests:
        box.write(".config/tyl/config.toml", "daily_calls = 1\n", box.home)
        first = dreamt(box)
        box.write(".config/tyl/config.toml", "daily_calls = 9\n", box.home)
        second = dreamt(box)

    assert (kinds(first), kinds(second), len(requests)) == (["contradict"], ["new"], 2)
    assert "cap on model calls" in first.skipped[0]
    assert box.tyl("dream", "status")["cost"]["calls"] == 2


def test_a_killed_dream_resumes_without_paying_twice(box):
    plant_ports(box)
    plant_sessions(box)
    head = box.commit()
    script = {"verdicts": [verdict("contradict", OLD, NEW)], "findings": [finding(LESSON, FIRST, SECOND)]}
    with model(box, scripted(**script), Silence(), **script) as requests:
        with subprocess.Popen(["tyl", "dream"], cwd=box.home) as process:
            while len(requests) < 2 and process.poll() is None:
                time.sleep(0.05)
            process.kill()
        assert box.git("rev-parse", "HEAD").strip() == head

        assert kinds(dreamt(box)) == ["contradict", "new"]
    assert len(requests) == 3


def test_a_note_edited_while_the_model_thinks_is_left_alone(box):
    plant_ports(box)

    def edit_and_answer(request):
        plant(box, "old", f"{OLD} only in Docker", days=3)
        return scripted([verdict("replaces", NEW, OLD)])(request)

    with model(box, edit_and_answer):
        result = dreamt(box)

    assert (result.proposals, result.dropped) == ([], ["old was edited during the dream."])


def test_the_number_of_calls_does_not_grow_with_the_vault(box):
    def calls_with(count):
        for n in range(count):
            plant(box, f"port-{count}-{n}", f"Service s{n // 2}x{count} listens on port {n}", days=n % 80)
            plant(box, f"odd-{count}-{n}", f"a{n}x{count} b{n}x{count}", days=n % 80)
            plant_session(box, f"session-{count}-{n}", f"Did task {n}.")
        with model(box):
            return dreamt(box).cost.calls

    assert calls_with(60) == calls_with(240) == 10


def test_a_secret_that_straddles_the_clip_and_a_comment_reach_no_model(box):
    opening = f"{OLD}. %%Between us.%% ".ljust(NOTE_CHARACTERS - 20, "-")
    plant(box, "old", f"{opening} ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8", title=OLD)
    plant(box, "new", NEW)
    with model(box) as requests:
        dreamt(box)

    assert OLD in text_of(requests)
    assert "a1B2" not in text_of(requests)
    assert "Between us" not in text_of(requests)


@pytest.mark.parametrize(
    ("publish", "aside", "proposed"), [(False, "", ["merge"]), (True, "", []), (False, "%%on%%", [])]
)
def test_a_merge_neither_publishes_unmarked_text_nor_loses_a_comment(box, publish, aside, proposed):
    short = "The build cache is wiped on Sundays."
    plant(box, "short", short + aside, title="Cache", publish=publish)
    plant(box, "long", long := "The build cache is wiped on Sundays by the night job.")
    with model(box, verdicts=[verdict("same", short, long, merged=long)]):
        assert kinds(dreamt(box)) == proposed
