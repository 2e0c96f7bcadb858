"""Looks into objects without running any code of theirs."""

from __future__ import annotations

import functools
from contextlib import suppress
from threading import local
from types import CellType, FunctionType, MemberDescriptorType, SimpleNamespace
from typing import Any

from .system import __builtins__, gc  # noqa: F401

# Serves as id does, which raises an audit event and so is several times slower under our hook.
identity = object.__hash__

LRU = type(functools.lru_cache(len))


class Cache:
    """A function under functools.cache or lru_cache, whose counters tell when it is used."""

    def __init__(self, wrapper: Any) -> None:
        self._wrapper = wrapper
        self._last = wrapper.cache_info()
        inner = vars(wrapper).get("__wrapped__")
        self.code = inner.__code__ if type(inner) is FunctionType else None
        self.has_grown = False
        # The key of the work that filled it.
        self.maker: str | None = None

    def was_used(self) -> bool:
        before, self._last = self._last, LRU.cache_info(self._wrapper)
        if before == self._last:
            return False
        only_hit = before.misses == self._last.misses and before.hits < self._last.hits
        self.has_grown = self._last.currsize > 0 and not only_hit
        return True

    def held(self) -> list[object]:
        """Return its results, among other things."""
        parts = gc.get_referents(self._wrapper)
        return [value for part in parts for value in (list(part.values()) if type(part) is dict else [part])]


def is_test_class(cls: type) -> bool:
    """Return whether cls holds tests. Its attributes then concern only those."""
    in_test_module = "test" in str(vars(cls).get("__module__"))
    return in_test_module and any(str(name).startswith("test_") for base in cls.__mro__ for name in vars(base))


def is_dunder(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def is_blank(value: Any) -> bool:
    """Return whether value looks like a place kept for something to come."""
    kind = type(value)
    if kind in (bool, int, str, tuple, list, dict, set):
        return not value
    return value is None or value is ... or kind is object


def is_holder(kind: type, attributes: dict[str, Any] | None) -> bool:
    """Return whether a library's object is a container or a wrapper. Others, such as loggers, change all the time."""
    if vars(kind).get("__module__") in ("os", "unittest.mock"):
        return False
    is_container = any("__setitem__" in vars(base) for base in kind.__mro__)
    return is_container or kind in (SimpleNamespace, local) or "__wrapped__" in (attributes or ())


def class_namespace(cls: type) -> dict[str, Any]:
    namespace: dict[str, Any]
    (namespace,) = gc.get_referents(vars(cls))
    return namespace


def attributes_of(value: Any) -> dict[str, Any] | None:
    found = None
    # A class may refuse in ways of its own.
    with suppress(Exception):
        if issubclass(type(value), local):
            found = local.__getattribute__(value, "__dict__")
        else:
            # A proxy may make __dict__ a property, which would build what it stands for.
            descriptors = (vars(base).get("__dict__") for base in type(value).__mro__)
            builtin = [
                item for item in descriptors if type(item).__name__ in ("getset_descriptor", "member_descriptor")
            ]
            found = builtin[0].__get__(value) if builtin and builtin[0] else None
    return found if type(found) is dict else None


def members_of(kind: type) -> list[MemberDescriptorType]:
    """Return the descriptors of a class's __slots__."""
    slotted = [base for base in kind.__mro__ if "__slots__" in vars(base)]
    return [member for base in slotted for member in vars(base).values() if type(member) is MemberDescriptorType]


def cell_value(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def member_value(member: MemberDescriptorType, owner: object) -> object:
    try:
        return member.__get__(owner)
    except AttributeError:
        return None
