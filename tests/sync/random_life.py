"""Three clones that save, edit, purge, rebase and sync at random, and the account of what must and must not survive."""

import random
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tests.sync.clones import Clone, bare
from tyl.purge.purge_plan import plan_for_note
from tyl.purge.removal import purge
from tyl.sync.contradictions import conflicts, resolve
from tyl.sync.erasing import erase_history
from tyl.vault.commits import Change, save, writing
from tyl.vault.index.freshness import read_index
from tyl.vault.index.queries import Scope
from tyl.vault.logs import appended
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.purge_marks import mark
from tyl.vault.vault import USER

WEIGHTS = {"save": 10, "create": 5, "append": 12, "replace": 14, "tag": 8, "rename": 8, "delete": 12, "sync": 18}
WEIGHTS |= {"pull": 3, "plain": 8, "resolve": 2, "log": 3, "rebase": 4, "copy": 1}
WEIGHTS |= {"confide": 3, "touch_secret": 2, "purge": 2, "erase": 1}
PLAIN_GIT = ("git", "-c", "core.hooksPath=none")
HOT_NOTES = 4  # most changes go to a few notes, so that they collide


def texts_in(data):
    return set(re.findall(r"text\d+x", data.decode()))


def secrets_in(data):
    return set(re.findall(r"secret\d+x", data.decode()))


class Life:
    def __init__(self, box, seed):
        self.chance, self.written, self.deleted, self.counts = random.Random(seed), set(), set(), Counter()
        self.siblings, self.purged, self.served = set(), {}, set()  # `purged` has each secret's mark
        box.env["TYL_OFF"] = "1"
        remote = bare(box)
        self.clones = [Clone(box, "a").start(remote), Clone(box, "b").join(remote), Clone(box, "c").join(remote)]

    def live(self, operations):
        for name in self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=operations):
            self.counts[name] += 1
            getattr(self, name)(clone := self.chance.choice(self.clones))
            if name in ("sync", "pull", "plain", "rebase", "purge", "erase"):
                self.look_for_purged(clone)
        for clone in (*self.clones, *self.clones):
            self.sync(clone)

    def lost(self):
        present = set().union(*map(texts_in, self.clones[0].files().values()))
        return self.written - self.deleted - present

    def leaked(self):
        """What a clone served though it knew of the purge, and what is still in a file at the end."""
        present = (secrets_in(data) for clone in self.clones for data in clone.files().values())
        return self.served | (self.purged.keys() & set().union(*present))

    def look_for_purged(self, clone):
        if self.purged:
            marks = clone.git("log", "--format=%(trailers:key=Tyl-Purges)")
            notes = read_index(clone.vault, lambda index: index.notes(Scope()))
            served = set().union(*(secrets_in(note.body.encode()) for note in notes))
            self.served |= {secret for secret, found in self.purged.items() if found in marks and secret in served}

    def are_identical(self):
        states = [(clone.git("rev-parse", "HEAD"), clone.files(), clone.is_clean()) for clone in self.clones]
        return states[0] == states[1] == states[2] and states[0][2]

    def text(self):
        self.written.add(text := f"text{len(self.written)}x")
        return text

    def pick(self, clone):
        if not (notes := sorted((clone.root / "knowledge").rglob("*.md"), key=lambda file: (file.name, file))):
            return clone.write("knowledge/first.md", f"{self.text()}\n")
        return self.chance.choice(notes[:HOT_NOTES] if self.chance.random() < 0.7 else notes)

    def another(self, clone):
        return self.chance.choice([other for other in self.clones if other is not clone])

    def free_path(self, clone):
        """From few names, so that two machines often choose the same."""
        while (clone.root / (path := f"knowledge/{self.chance.choice('pq')}/n{self.number()}.md")).exists():
            pass
        return path

    def number(self):
        return self.chance.randrange(10 if self.chance.random() < 0.3 else 100_000)

    def save(self, clone):
        text = new_note({"type": "fact", "title": self.text(), "source": "user"}, f"{self.text()}\n\n{self.text()}")
        save(clone.vault, {self.free_path(clone): text}, Change("Remember", "remember", USER))

    def create(self, clone):
        clone.write(self.free_path(clone), self.text() + self.chance.choice(("", "\n", "\r\n")))

    def append(self, clone):
        file, opening = self.pick(clone), self.chance.choice(("\n", "\n\n", "\n- "))
        file.write_bytes(file.read_bytes().rstrip() + f"{opening}{self.text()}\n".encode())

    def replace(self, clone):
        file = self.pick(clone)
        if texts := sorted(texts_in(file.read_bytes())):
            self.deleted.add(old := self.chance.choice(texts))
            file.write_bytes(file.read_bytes().replace(old.encode(), self.text().encode()))

    def tag(self, clone):
        file = self.pick(clone)
        text = file.read_bytes().decode()
        if "\ntags:\n" in text:
            file.write_bytes(text.replace("\ntags:\n", f"\ntags:\n  - {self.text()}\n", 1).encode())
        elif text.startswith("---\n"):
            file.write_bytes(text.replace("---\n", f"---\ntags:\n  - {self.text()}\n", 1).encode())

    def rename(self, clone):
        file, target = self.pick(clone), clone.root / self.free_path(clone)
        target.parent.mkdir(parents=True, exist_ok=True)
        file.rename(target)

    def delete(self, clone):
        file = self.pick(clone)
        self.deleted |= texts_in(file.read_bytes())
        file.unlink()

    def sync(self, clone, **halves):
        """A sibling is named on each machine that it reaches, and counted once."""
        for clash in clone.sync(**halves).conflicts:
            self.counts["conflicts"] += not clash.sibling or clash.sibling not in self.siblings
            self.siblings.add(clash.sibling)

    def pull(self, clone):
        self.sync(clone, push=False)

    def plain(self, clone):
        """At a conflict, the user either commits git's markers or leaves the merge to tyl."""
        clone.commit()
        pull = (*PLAIN_GIT, "pull", "-q", "--no-edit")
        if clone.box.run(*pull, cwd=clone.root, check=False).returncode:
            self.counts["plain conflicts"] += 1
            if self.chance.random() < 0.5:
                clone.git("merge", "--abort")
                self.sync(clone)
            else:
                clone.commit()
        clone.git("push", "-q", "--no-verify")

    def log(self, clone):
        with writing(clone.vault):
            save(clone.vault, appended(clone.vault, "repeats", {"note": self.text()}), Change("Count", "repeat", USER))

    def rebase(self, clone):
        """At a conflict, an agent saves, amends and logs, and the user then aborts."""
        if self.chance.random() < 0.7:  # left to chance alone, few rebases stop
            other, path = self.another(clone), f"knowledge/q/contested-{self.counts['rebase']}.md"
            for each in (other, clone):
                each.write(path, f"{self.text()}\n")
            self.sync(other)
        clone.commit()
        if not clone.box.run(*PLAIN_GIT, "pull", "-q", "--rebase", cwd=clone.root, check=False).returncode:
            clone.git("push", "-q", "--no-verify")
            return
        self.counts["aborted rebases"] += 1
        unmerged = clone.git("status", "--porcelain", "-uall")
        notes = sorted(path for path in clone.files() if path.startswith("knowledge/") and path not in unmerged)
        if notes:
            text = f"{clone.read(path := self.chance.choice(notes)).rstrip()}\n\n{self.text()}\n"
            save(clone.vault, {path: text}, Change("Amend", "remember", USER))
        self.save(clone)
        if "repeats.jsonl" not in unmerged:
            self.log(clone)
        clone.git("rebase", "--abort")
        self.sync(clone)

    def copy(self, clone):
        """A machine is replaced by one that has a copy of this clone, with its unsynced work."""
        replaced = self.another(clone)
        self.sync(replaced)
        replaced.root = clone.box.home / f"copy-{self.counts['copy']}"
        shutil.copytree(clone.root, replaced.root)

    def confide(self, clone):
        secret = f"secret{self.counts['confide'] + self.counts['erase']}x"
        lines = "".join(f"Line {number} of {secret}\n" for number in range(5))
        save(clone.vault, {f"secrets/{secret}.md": lines}, Change("Confide", "remember", USER))

    def secret_files(self, clone):
        return sorted((clone.root / "secrets").glob("*.md"))

    def touch_secret(self, clone):
        for file in self.chance.sample(files := self.secret_files(clone), min(1, len(files))):
            if self.chance.random() < 0.5:
                file.write_bytes(file.read_bytes() + b"More\n")
            else:
                file.rename(file.with_name(f"moved-{self.counts['touch_secret']}.md"))
            clone.commit()

    def purge(self, clone):
        served = {note.path for note in read_index(clone.vault, lambda index: index.notes(Scope()))}
        paths = [path for file in self.secret_files(clone) if (path := f"secrets/{file.name}") in served]
        for path in self.chance.sample(paths, min(1, len(paths))):
            (secret,) = secrets_in((clone.root / path).read_bytes())
            self.purged.setdefault(secret, mark(path))
            purge(clone.caller(), plan_for_note(clone.caller(), path))

    def erase(self, clone):
        """The steps that purge prints, while an agent saves."""
        self.confide(clone)
        self.sync(clone)
        self.purge(clone)
        self.sync(clone)
        notes = [{f"knowledge/p/during-{text}.md": f"{text}\n"} for text in (self.text() for _ in range(3))]
        with ThreadPoolExecutor(2) as pool:
            erasing = pool.submit(erase_history, clone.vault)
            saves = [pool.submit(save, clone.vault, note, Change("Remember", "remember", USER)) for note in notes]
        assert erasing.result() and all(each.result() for each in saves)
        clone.git("push", "-q", "--force-with-lease")
        self.sync(clone)
        clone.git("fsck", "--no-dangling")

    def resolve(self, clone):
        for conflict in conflicts(clone.caller()):
            data = {side.path: (clone.root / side.path).read_bytes() for side in conflict.sides}
            if not any(read_note(path, text).problems for path, text in data.items()):
                kept = self.chance.choice(conflict.sides)
                self.deleted |= set().union(*map(texts_in, data.values())) - texts_in(data[kept.path])
                resolve(clone.caller(), conflict.sides[0].path, kept.path)
                return
