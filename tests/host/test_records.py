import pickle
import typing

import pytest

from tyl.host.records import NamedTuple


class Tree(NamedTuple):
    """A record."""

    name: str
    kind: typing.Literal["leaf", "branch"] | None = None
    below: tuple[Tree, ...] = ()

    @property
    def size(self):
        return 1 + sum(tree.size for tree in self.below)


def test_a_record_has_its_fields_defaults_and_methods():
    tree = Tree("a", below=(Tree("b"),))
    assert tree == ("a", None, (("b", None, ()),))
    assert (Tree._fields, tree.size, Tree.__doc__) == (("name", "kind", "below"), 2, "A record.")
    assert pickle.loads(pickle.dumps(tree._replace(name="c"))).size == 2
    with pytest.raises(TypeError):
        Tree()


def test_the_types_of_the_fields_are_not_looked_up():
    class Later(NamedTuple):
        value: not_imported.Type[int] | None  # noqa: F821

    assert Later(1).value == 1
