import random

import pytest

from tyl.guards.shell import commands_in
from tyl.guards.triggers import CallMatcher, FileEdit, PlannedCall, Triggers


def matched(triggers, call, paths=(), root="/work/app"):
    return bool(CallMatcher(call, root, root).match(triggers, paths))


@pytest.mark.parametrize(
    "line",
    [
        "git stash",
        "cd x && FOO=1 git -C . stash list",
        "make;git stash|cat",
        "make\ngit \\\n  stash",
        "(cd x; /usr/bin/git 'stash') &",
        'echo "saved: $(git stash)"',
        "echo `git stash`",
        "diff <(git stash show) old",
        "if ! git stash; then exit; fi",
        "for n in 1 2; do git stash 2>&1 >/dev/null; done",
        "sudo -u ana env A=1 timeout -k 1 60 git stash",
        "ls | xargs -I {} git stash push {}",
        "bash -lc 'cd x && git stash'",
        "sh <<EOF\ngit stash\nEOF",
        "cat <<-'EOF' > note\n\tit's here\n\tEOF\ngit stash",
        "git commit -m \"$(cat <<'EOF'\nDon't (ever) do it\nEOF\n)\" && git stash",
        "# it's time\ngit stash",
        "make\r\ngit stash\r\n",
    ],
)
def test_a_command_matches_wherever_it_stands_in_the_line(line):
    assert matched(Triggers(["git stash"]), PlannedCall(line))


@pytest.mark.parametrize(
    "line",
    [
        "echo 'git stash'",
        "echo git stash",
        'grep "a; git stash" notes',
        "echo '$(git stash)'",
        r'echo "\$(git stash)" \; git stash',
        "git status; echo stash",
        "git log > stash",
        "git stashes",
        "legit stash",
        "stash git",
        "ls # ; git stash",
        "cat > note <<EOF\ngit stash\nEOF",
        "git commit -m \"$(cat <<'EOF'\ngit stash\nEOF\n)\"",
        "command -v git stash",
    ],
)
def test_words_that_are_not_run_do_not_match(line):
    assert not matched(Triggers(["git stash"]), PlannedCall(line))


@pytest.mark.parametrize(
    ("trigger", "wrong", "right"),
    [
        ("npm install", "npm install zod", "pnpm install zod"),
        ("pytest", "pytest -q", "uv run pytest -q"),
        ("git push --force", "git push origin main --force", "git push --force-with-lease"),
        ("git commit --author", "git commit --author=ana", "git commit"),
        ("rm -rf", "rm -fr build", "rm -f build"),
        ("HUSKY=0", "HUSKY=0 git commit", "git commit"),
        ("curl | sh", "curl -s localhost | sudo sh", "curl -s localhost"),
        ("sudo", "sudo make", "make"),
        ("./scripts/deploy.sh", "bash -e scripts/deploy.sh", "other/deploy.sh"),
        ("git commit !-s", "git commit -m x", "git commit -sm x"),
        ("docker run !--rm !-d", "docker run --rm a && docker run b", "docker run --rm a && docker run -d b"),
        ("make test !CI=1", "make test", "CI=1 make test"),
        ("find ! -name", "find . ! -name a", "find . -name a"),
        ("git add build/out", "git add a.md ../build/out/b.js", "git add build/outline.md"),
        ("black vendor/", "black /work/app/vendor/six.py", "black vendored.py"),
        ("git add *.png", "git add shots/a.png", "git add a.png.md"),
        ("cat ~/.aws/config", 'cat "$HOME/.aws/config"', "cat config"),
        ("chmod !/tmp/", "chmod +x app/tmp/a", "chmod +x /tmp/a"),
        ("go test ./...", "go test ./...", "go test ./store/..."),
        ("rm -rf /", "rm -rf /", "rm -rf /tmp/a"),
        ("rm -rf /*", "rm -rf /*", "rm -rf /tmp/a"),
        ("rm -rf ~/*", "rm -rf ~/*", "rm -rf node_modules"),
        ("git add ./*", "git add ./*", "git add -p"),
        ("cat ~/.npmrc", "cat /home/ana/.npmrc", "cat .npmrc"),
        ("pytest tests", "pytest tests", "pytest tests/test_a.py"),
        ("grep .*", "grep '.*' file", "grep anything file"),
    ],
)
def test_a_trigger_tells_the_mistake_from_the_right_command(trigger, wrong, right):
    assert [matched(Triggers([trigger]), PlannedCall(line)) for line in (wrong, right)] == [True, False]


@pytest.mark.parametrize(
    ("line", "writes"),
    [
        ("echo x >> gen/api.ts", True),
        ("cd gen && cat > api.ts <<EOF\nx\nEOF", True),
        ("echo x | tee -a gen/api.ts", True),
        ("sed -i 's/a/b/' gen/api.ts", True),
        ("sed -n 1p gen/api.ts", False),
        ("cat < gen/api.ts > /tmp/gen/api.ts", False),
    ],
)
def test_a_write_through_the_shell_is_an_edit(line, writes):
    assert matched(Triggers(on_edit=["gen/"]), PlannedCall(line)) == writes


def test_only_a_rooted_glob_reaches_outside_the_project():
    call = PlannedCall(edits=[FileEdit("/etc/app/hosts.conf")])
    assert [matched(Triggers(on_edit=[glob]), call) for glob in ("*.conf", "/etc/**", "/app")] == [False, True, False]


def test_text_matches_only_where_an_edit_adds_it(tmp_path):
    def adds(new, old, name="a.ts"):
        call = PlannedCall(edits=[FileEdit(str(tmp_path / name), new, old)])
        return matched(Triggers(on_text=["as any"]), call, ["*.ts"], str(tmp_path))

    assert adds("x as any", "x") and adds("x as any", None)
    assert not adds("y as any", "x as any") and not adds("x", "x as any") and not adds("x as any", "x", "a.md")
    (tmp_path / "a.ts").write_text("x as any")
    assert not adds("y as any", None) and adds("x as any; y as any", None)


def test_any_line_can_be_read():
    chance, pieces = random.Random(1), [*"'\"`\\$()<>|&;#\n =-", "$(", "<<", "sh -c ", "eval ", "sudo ", "a"]
    lines = ["".join(chance.choices(pieces, k=chance.randrange(30))) for _ in range(2000)]
    for line in (*lines, "$(" * 5000, "eval " * 500, "sudo " * 500):
        assert commands_in(f"git stash\n{line}")[0][:2] == ("git", ["stash"])
