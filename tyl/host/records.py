"""`typing.NamedTuple` without importing `typing` and `ast`, which would add a sixth to the hook before each tool call.

Type checkers see the real one.
"""

from collections import namedtuple
from types import FunctionType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NamedTuple as NamedTuple
else:

    class _AnyType(dict):
        """Stands for every name in the fields' types (the "fake globals" of PEP 649), so that none is imported."""

        def __getitem__(self, _):
            return self

        __getattr__ = __or__ = __ror__ = __getitem__

    class _AsNamedTuple(type):
        def __new__(cls, name, bases, body):
            if not bases:
                return super().__new__(cls, name, bases, body)
            annotate = body.pop("__annotate_func__")
            fields = FunctionType(annotate.__code__, _AnyType(), closure=annotate.__closure__)(2)
            record = namedtuple(name, fields, defaults=[body.pop(field) for field in fields if field in body])
            for key, value in body.items():
                setattr(record, key, value)
            return record

    class NamedTuple(metaclass=_AsNamedTuple):
        pass
