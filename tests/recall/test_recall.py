import pytest

from tests.harness.models import english_model
from tyl.host.errors import TylError
from tyl.recall.answers import Filters, recall
from tyl.recall.listing import show
from tyl.recall.wandering import wander
from tyl.remember.draft import Draft
from tyl.remember.saving import remember


@pytest.fixture(params=["keywords", "model"])
def searching(box, request):
    if request.param == "model":
        box.env["TYL_MODEL"] = str(english_model())
    return box


def names(box, query, folder=None, **filters):
    return [hit.name for hit in recall(box.caller(folder), query, 10, Filters(**filters)).results]


def test_trust_orders_equally_relevant_notes(searching):
    text = "Deploys go through the blue pipeline"
    searching.note("a.md", text, source="system")
    searching.note("b.md", text, source="agent")
    searching.note("c.md", text, evidence="hypothesis")
    searching.note("d.md", text)
    searching.note("e.md", text, evidence="validated")
    searching.note("f.md", text, status="archived")
    assert names(searching, "blue pipeline deploys")[:6] == list("edcbaf")


def test_trust_does_not_lift_a_note_that_does_not_answer(searching):
    searching.note("answers.md", "The staging database listens on port 6543", source="agent", evidence="hypothesis")
    searching.note("trusted.md", "The office coffee machine has a database of drinks", evidence="validated")
    assert names(searching, "which port does the staging database listen on")[0] == "answers"


def test_weak_hits_are_returned_under_a_notice(searching):
    searching.note("a.md", "The staging database listens on port 6543")
    assert searching.tyl("recall", "staging database port")["confident"]
    weak = searching.run("tyl", "recall", "which grapes go into a good port wine from Portugal").stdout
    assert weak.startswith("No confident results")
    assert "6543" in weak


@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("use port 8080", "use port 9090", "which port"),
        ("always squash merges", "never squash merges", "squash merges"),
    ],
)
def test_rival_notes_are_both_served_newer_first(searching, older, newer, query):
    for order in ((older, newer), (f"{newer} there", f"{older} there")):
        saved = [remember(searching.caller(), Draft(text)) for text in order]
        assert names(searching, query)[:2] == [saved[1].name, saved[0].name]
        for each in saved:
            (searching.vault / each.path).unlink()


def test_a_superseded_note_gives_way_to_the_end_of_its_chain(box):
    box.note("old.md", "Deploy with capistrano", status="superseded")
    box.note("middle.md", "We ship by script", supersedes=["[[old]]"])
    box.note("new.md", "Releases go out through Argo", supersedes=["[[middle]]"])
    assert names(box, "capistrano") == ["new"]
    assert "[[new]] replaces this note." in show(box.caller(), "old").warnings


def test_an_agents_claim_alone_does_not_displace_the_users_note(box):
    box.note("mine.md", "Deploy with capistrano")
    box.note("theirs.md", "We ship by script", supersedes=["[[mine]]"], source="agent")
    assert names(box, "capistrano") == ["mine"]


def test_notes_that_supersede_each_other_are_still_found(box):
    box.note("a.md", "Deploy with capistrano", supersedes=["[[b]]"])
    box.note("b.md", "Ship by script", supersedes=["[[a]]"])
    assert names(box, "capistrano") == ["a"]


def test_contradicting_notes_are_served_with_a_warning(box):
    box.note("a.md", "Tabs in makefiles")
    box.note("b.md", "Spaces in makefiles", contradicts=["[[a]]"])
    assert ["contradict" in hit.warnings[0] for hit in recall(box.caller(), "makefiles").results] == [True, True]


def test_all_projects_are_searched_and_this_one_is_preferred(box):
    one, two = box.project("one"), box.project("two")
    for name in ("one", "two"):
        box.note(f"{name}.md", "The queue is RabbitMQ", project=f"example.com/acme/{name}", title="Queue")
    assert names(box, "queue", one) == ["one", "two"]
    assert names(box, "queue", two) == ["two", "one"]


def test_filters_narrow(box):
    box.note("knowledge/a.md", "queue", type="decision", tags=["infra/mq"], project="example.com/acme/app")
    box.note("people/b.md", "queue", type="person", federations=["shared"])
    assert names(box, "queue", types=["Decision"]) == names(box, "queue", tags=["#infra"]) == ["a"]
    assert names(box, "queue", project="app") == names(box, "queue", federations=["knowledge"]) == ["a"]
    assert names(box, "queue", project="global") == names(box, "queue", federations=["shared"]) == ["b"]
    assert [note["name"] for note in box.tyl("list", "--federation", "people")["notes"]] == ["b"]


def test_an_alias_finds_and_names_a_note(box):
    box.note("k.md", "The cluster runs in Frankfurt", aliases=["k8s"], title="Cluster")
    assert names(box, "k8s") == ["k"]
    assert {
        show(box.caller(), wanted).note.name
        for wanted in ("K8s", "cluster", "k.md", "[[k|x]]", str(box.vault / "k.md"))
    } == {"k"}


def test_an_ambiguous_name_lists_the_candidates(box):
    box.write("a/plan.md", "one")
    box.write("b/plan.md", "two")
    with pytest.raises(TylError, match=r"a/plan\.md, b/plan\.md"):
        show(box.caller(), "plan")
    assert show(box.caller(), "b/plan").note.body == "two"


@pytest.mark.parametrize(
    "query", ["foo::bar()", "--no-verify", "C++", "foo AND (", "🚀", "数据库", "データベース", "серверы"]
)
def test_any_text_is_a_query(box, query):
    box.note(
        "wanted.md", "foo::bar() and --no-verify in C++ 🚀 我们的数据库很大 データベースを使う Наш сервер работает"
    )
    box.note("other.md", "Nothing like it")
    assert box.tyl("recall", query)["results"][0]["name"] == "wanted"


def test_a_pasted_log_is_a_query_and_a_larger_one_is_refused(box):
    box.note("wanted.md", "ECONNRESET means that the proxy closed the socket")
    log = "".join(f"2027-01-01 worker[{n}] tick\n" for n in range(2000)) + 'Error: ECONNRESET "\n'
    assert box.tyl("recall", "-", stdin=log)["results"][0]["name"] == "wanted"
    assert box.tyl("recall", '"')["results"] == []
    assert "limit" in box.fails("recall", "-", stdin="x " * 600_000)


def test_explain_gives_factors_whose_product_is_the_score(box):
    box.note("a.md", "queue", source="agent", evidence="hypothesis")
    hit = box.tyl("recall", "queue", "--explain")["results"][0]
    assert (hit["explain"]["source"], hit["explain"]["evidence"], hit["score"]) == (0.5, 0.4, 0.2)
    assert "explain" not in box.tyl("recall", "queue")["results"][0]


def test_show_gives_links_both_ways_but_none_from_code(box):
    box.note("a.md", "See [[b]].\n\n```\n[[c]]\n```", custom="kept")
    box.note("b.md", "b")
    box.note("c.md", "c")
    shown = box.tyl("show", "a")
    assert (shown["links"], shown["custom"], box.tyl("show", "b")["backlinks"]) == (["b"], "kept", ["a"])
    assert box.tyl("show", "c")["backlinks"] == []


def test_wander_leads_away_from_what_a_search_would_show(box):
    box.note("start.md", "caching [[bridge]]")
    box.note("bridge.md", "eviction [[far]]")
    box.note("far.md", "gardening")
    wandered = wander(box.caller(), "caching")
    assert (wandered.via, wandered.results[0].name) == (["start", "bridge"], "far")


@pytest.mark.parametrize("titled", [True, False])
def test_notes_whose_titles_differ_are_not_rivals(searching, titled):
    for name, port in (("staging", 5432), ("production", 6543)):
        title = {"title": f"{name.title()} database"} if titled else {}
        searching.note(f"{name}.md", f"It listens on port {port}.", **title)
    assert [names(searching, f"{name} port")[0] for name in ("staging", "production")] == ["staging", "production"]


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("يتم تحديث الخادم كل يوم", ["خادم", "الخادم", "للخادم", "والخَادِم"]),
        ("نرسل النسخة بالبريد إلى مدير", ["بريد", "نسخة", "المدير"]),
        ("הגיבוי רץ בלילה בשרת", ["שרת", "השרת", "גיבוי", "ומהשרת"]),
    ],
)
def test_a_noun_is_found_with_or_without_what_is_attached_to_it(box, text, queries):
    box.note("it.md", text)
    box.note("other.md", "الطقس جميل מזג האוויר נעים")
    assert {query: names(box, query) for query in queries} == {query: ["it"] for query in queries}


def test_a_note_that_came_with_the_vault_is_never_confident(box):
    box.note("welcome.md", "Zeppelin ferns need water", type="note", source="system", title="Zeppelin ferns")
    recalled = recall(box.caller(), "zeppelin ferns")
    assert recalled.results[0].name == "welcome" and not recalled.confident


def test_since_keeps_the_notes_from_that_day_on(searching):
    days = ["2024-12-31", "2025-03-09", "2025-03-10", "2025-03-31", "2025-11-01", "2026-01-01"]
    for day in days:
        searching.note(f"{day}.md", "The zeppelin was inspected", created=day, type="fact")
    found = [name for name in names(searching, "zeppelin", since="2025-03-10") if name in days]
    assert sorted(found) == days[2:]
    assert [
        hit["name"] for hit in searching.tyl("recall", "--since", "2025-03-10", "--type", "fact")["results"]
    ] == days[:1:-1]
