"""`tyl site publish`, and the workflow that it adds."""

import json
import shutil
from importlib.metadata import Distribution

import pytest
import yaml

from tyl.site.workflow import WORKFLOW, install_source

SOURCE = "git+https://example.com/acme/tyl@v1"


def test_it_warns_lists_the_notes_and_commits_only_the_workflow(adopted):
    planned = adopted.run("tyl", "site", "publish", "--from", SOURCE, "--dry-run").stdout
    assert not (adopted.vault / WORKFLOW).exists()
    said = adopted.run("tyl", "site", "publish", "--from", SOURCE).stdout
    assert said.startswith(planned)
    assert "public, even when its repository is private" in said and "Work/plan.md" in said and "zzsecret" not in said
    assert adopted.git("show", "--name-only", "--format=").split() == [WORKFLOW]
    assert adopted.tyl("site", "publish", "--from", SOURCE)["commit"] is None


def test_the_workflow_passes_actionlint(adopted):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the PATH")
    adopted.tyl("site", "publish", "--from", SOURCE)
    adopted.run("actionlint", WORKFLOW, cwd=adopted.vault)


@pytest.mark.skipif(not shutil.which("bash"), reason="the workflow's steps run in bash")
def test_the_workflows_build_step_works_in_a_fresh_clone(box):
    box.note("a.md", "Shown.", publish=True)
    box.commit()
    box.tyl("site", "publish", "--from", SOURCE)
    box.git("clone", "-q", box.vault, clone := box.home / "clone")
    job = yaml.safe_load((clone / WORKFLOW).read_text())["jobs"]["build"]
    assert job["env"]["TYL_SOURCE"] == SOURCE
    step = next(step["run"] for step in job["steps"] if step.get("run", "").startswith("tyl"))
    box.run(
        "bash", "-c", step, cwd=clone, env={**job["env"], "RUNNER_TEMP": str(box.home), "HOME": str(box.home / "x")}
    )
    assert [page.name for page in (box.home / "site" / "notes").iterdir()] == ["a.html"]


def test_it_refuses_what_it_cannot_do_safely(box):
    assert "publish: true" in box.fails("site", "publish", "--from", SOURCE)
    box.note("a.md", "Shown.", publish=True)
    for source in ("tyl", "git+https://me:word@example.com/tyl", "https://example.com/${{ github.token }}"):
        assert "--from" in box.fails("site", "publish", "--from", source, status=2)
    own = box.write(WORKFLOW, "name: mine")
    assert "not written by tyl" in box.fails("site", "publish", "--from", SOURCE)
    assert own.read_text() == "name: mine"


def installed_from(folder, origin):
    if origin:
        (folder / "direct_url.json").write_text(json.dumps(origin))
    return install_source(Distribution.at(folder))


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        (
            {"url": "ssh://git@example.com/a/tyl.git", "vcs_info": {"commit_id": "3f"}},
            "git+https://example.com/a/tyl@3f",
        ),
        ({"url": "https://example.com/tyl.whl", "archive_info": {}}, "https://example.com/tyl.whl"),
        ({"url": "file:///nowhere/tyl.whl", "archive_info": {}}, ""),
        (None, ""),
    ],
)
def test_the_workflow_installs_tyl_from_where_the_user_did(tmp_path, origin, source):
    assert installed_from(tmp_path, origin) == source


def test_a_local_checkout_stands_for_its_last_pushed_commit(machine, tmp_path):
    checkout = machine.project("tyl")
    origin = {"url": checkout.as_uri(), "dir_info": {}}
    assert installed_from(tmp_path, origin) == ""
    pushed = machine.commit(checkout)
    machine.git("update-ref", "refs/remotes/origin/main", pushed, cwd=checkout)
    machine.git("branch", "--set-upstream-to=origin/main", cwd=checkout)
    machine.commit(checkout)
    assert installed_from(tmp_path, origin) == f"git+https://example.com/acme/tyl@{pushed}"
