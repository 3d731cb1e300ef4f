"""Three clones that save, edit, rename, delete and sync at random, and the account of what must survive."""

import random
import re
from collections import Counter

from tests.sync.clones import Clone, bare
from tyl.sync.contradictions import conflicts, resolve
from tyl.vault.commits import Change, save
from tyl.vault.notes.reader import read_note
from tyl.vault.notes.writer import new_note
from tyl.vault.vault import USER

WEIGHTS = {"save": 10, "create": 5, "append": 12, "replace": 14, "tag": 8, "rename": 8, "delete": 12, "sync": 18}
WEIGHTS |= {"pull": 3, "plain": 8, "resolve": 2}
HOT_NOTES = 4  # most changes go to a few notes, so that they collide


def texts_in(data):
    return set(re.findall(r"text\d+x", data.decode()))


class Life:
    def __init__(self, box, seed):
        self.chance, self.written, self.deleted, self.counts = random.Random(seed), set(), set(), Counter()
        self.siblings = set()
        box.env["TYL_OFF"] = "1"
        remote = bare(box)
        self.clones = [Clone(box, "a").start(remote), Clone(box, "b").join(remote), Clone(box, "c").join(remote)]

    def live(self, operations):
        for name in self.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=operations):
            self.counts[name] += 1
            getattr(self, name)(self.chance.choice(self.clones))
        for clone in (*self.clones, *self.clones):
            self.sync(clone)

    def lost(self):
        present = set().union(*map(texts_in, self.clones[0].files().values()))
        return self.written - self.deleted - present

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
        pull = ("git", "-c", "core.hooksPath=none", "pull", "-q", "--no-edit")
        if clone.box.run(*pull, cwd=clone.root, check=False).returncode:
            self.counts["plain conflicts"] += 1
            if self.chance.random() < 0.5:
                clone.git("merge", "--abort")
                self.sync(clone)
            else:
                clone.commit()
        clone.git("push", "-q")

    def resolve(self, clone):
        for conflict in conflicts(clone.caller()):
            data = {side.path: (clone.root / side.path).read_bytes() for side in conflict.sides}
            if not any(read_note(path, text).problems for path, text in data.items()):
                kept = self.chance.choice(conflict.sides)
                self.deleted |= set().union(*map(texts_in, data.values())) - texts_in(data[kept.path])
                resolve(clone.caller(), conflict.sides[0].path, kept.path)
                return
