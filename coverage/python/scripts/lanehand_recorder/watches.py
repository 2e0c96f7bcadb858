"""Places that remember what they held, and tell what has been stored in them since. Emptying one stores nothing."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from itertools import compress, count
from operator import is_not, ne
from types import ModuleType
from typing import Any, Protocol

from .objects import identity, is_dunder
from .system import __builtins__  # noqa: F401

# Values that may be new, each with the attribute that it is under, if any.
Stored = Sequence[tuple[str, object]]

# Past this size only a container's length is compared.
_LARGE = 4096
_FEW = 256


class Watch(Protocol):
    # A live collection that stays the same as long as nothing is stored, if there is one that is cheap to go through.
    view: Collection[object] | None

    def stored(self) -> Stored: ...

    def mark(self) -> int:
        """Return a number that is quick to get and changes with nearly every store."""


class Slot:
    """One variable."""

    __slots__ = ("_name", "_value", "get", "view")

    def __init__(self, name: str, get: partial[object]) -> None:
        self._name, self.get, self._value = name, get, get()
        self.view: Collection[object] | None = None

    def stored(self) -> Stored:
        before, self._value = self._value, self.get()
        return () if self._value is before or self._value is None else [(self._name, self._value)]

    def mark(self) -> int:
        return identity(self.get())


class Namespace:
    """The attributes of an object: new ones, and those that are named as likely to be set."""

    __slots__ = ("_keys", "_mapping", "_size", "_values", "view")

    def __init__(self, mapping: dict[str, Any], keys: list[str]) -> None:
        self._mapping, self._size = mapping, len(mapping)
        self._keys, self._values = tuple(keys), tuple(map(mapping.get, keys))
        self.view: Collection[object] | None = mapping.values()

    def stored(self) -> Stored:
        before, self._values = self._values, tuple(map(self._mapping.get, self._keys))
        if len(self._mapping) == self._size and not any(map(is_not, before, self._values)):
            return ()
        stored = list(compress(zip(self._keys, self._values), map(is_not, before, self._values)))
        size, self._size = self._size, len(self._mapping)
        added = _added(self._mapping, size)
        self._keys += tuple(key for key, _ in added)
        self._values += tuple(value for _, value in added)
        return [(key, value) for key, value in stored + added if value is not None]

    def mark(self) -> int:
        return sum(map(identity, self._mapping.values()))


class Container:
    """A list, a set or the values of a dict. Its items are compared too, as a full cache changes without growing."""

    __slots__ = ("_before", "_items", "_size", "view")

    def __init__(self, items: Collection[Any]) -> None:
        self._items = items
        self._size = len(items)
        self._before = tuple(items) if self._size <= _LARGE else ()
        self.view: Collection[object] | None = items if self._size <= _LARGE else None

    def stored(self) -> Stored:
        size, self._size = self._size, len(self._items)
        if size == self._size and (size > _LARGE or not any(map(is_not, self._before, self._items))):
            return ()
        before, now = self._before, tuple(self._items)
        self._before = now if self._size <= _LARGE else ()
        self.view = self._items if self._size <= _LARGE else None
        fresh = [*compress(now, map(is_not, now, before)), *now[size:]]
        return [("", value) for value in fresh]

    def mark(self) -> int:
        # Their number alone does not show a replacement.
        return len(self._items) + (sum(map(identity, self._items)) if len(self._items) <= _FEW else 0)


class Scopes:
    """The namespaces of modules and classes, where any code may add a name."""

    def __init__(self) -> None:
        self._namespaces: list[dict[str, Any]] = []
        self._sizes: list[int] = []

    def add(self, namespace: dict[str, Any]) -> None:
        self._namespaces.append(namespace)
        self._sizes.append(len(namespace))

    def additions(self) -> list[tuple[dict[str, Any], str, object]]:
        before, self._sizes = self._sizes, list(map(len, self._namespaces))
        if before == self._sizes:
            return []
        changed = [(self._namespaces[at], before[at]) for at in compress(count(), map(ne, before, self._sizes))]
        return [(namespace, *item) for namespace, size in changed for item in _added(namespace, size)]


def _added(namespace: dict[str, Any], size: int) -> list[tuple[str, object]]:
    # Python adds dunders and submodules by itself.
    return [
        (name, value)
        for name, value in list(namespace.items())[size:]
        if type(name) is str and not is_dunder(name) and not issubclass(type(value), ModuleType)
    ]
