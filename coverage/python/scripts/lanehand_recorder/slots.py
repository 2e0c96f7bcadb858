"""Compares many places with what they held before. It runs after every test, so the long loops are all in C."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, count, islice
from operator import is_not, ne
from types import ModuleType
from typing import Any

Names = tuple[str, ...]
# The names that lead to a place, and the values in it that may be new.
Change = tuple[Names, Iterable[object]]

# Past this size only a container's length is compared.
_LARGE = 4096


class Slots:
    """Each watch takes the list of names that lead to the place. Its owner may add to that list later."""

    def __init__(self) -> None:
        self._sized: list[Collection[Any]] = []
        self._sizes: list[int] = []
        self._sized_names: list[Sequence[str]] = []
        self._namespaces: list[dict[str, Any]] = []
        self._key_counts: list[int] = []
        self._namespace_names: list[Sequence[str]] = []
        self._mappings: list[dict[str, Any]] = []
        self._keys: list[str] = []
        self._values: list[object] = []
        self._key_names: list[Sequence[str]] = []
        self._getters: list[Callable[[], object]] = []
        self._results: list[object] = []
        self._getter_names: list[Sequence[str]] = []
        self._contents: list[tuple[Collection[Any], Sequence[str], list[object]]] = []

    def watch_size(self, container: Collection[Any], names: Sequence[str]) -> None:
        self._sized.append(container)
        self._sizes.append(len(container))
        self._sized_names.append(names)

    def watch_content(self, container: Collection[Any], names: Sequence[str]) -> None:
        self._contents.append((container, names, list(container)))

    def watch_new_keys(self, namespace: dict[str, Any], names: Sequence[str]) -> None:
        self._namespaces.append(namespace)
        self._key_counts.append(len(namespace))
        self._namespace_names.append(names)

    def watch_key(self, mapping: dict[str, Any], key: str, names: Sequence[str]) -> None:
        self._mappings.append(mapping)
        self._keys.append(key)
        self._values.append(dict.get(mapping, key))
        self._key_names.append(names)

    def watch_result(self, getter: Callable[[], object], names: Sequence[str]) -> None:
        self._getters.append(getter)
        self._results.append(getter())
        self._getter_names.append(names)

    def changes(self) -> list[Change]:
        """Return where something was stored since the last call. Emptying a place stores nothing."""
        return [
            *self._changed_contents(),
            *self._grown(),
            *self._new_keys(),
            *_rebound(list(map(dict.get, self._mappings, self._keys)), self._values, self._key_names),
            *_rebound([getter() for getter in self._getters], self._results, self._getter_names),
        ]

    def _grown(self) -> Iterator[Change]:
        before, self._sizes = self._sizes, list(map(len, self._sized))
        for at in _differing(before, self._sizes):
            container, names = self._sized[at], self._sized_names[at]
            if self._sizes[at]:
                yield tuple(names), list(container)[::-1]
            if self._sizes[at] <= _LARGE:
                # A cache that is full, or was refilled, changes without growing.
                self.watch_content(container, names)
                self._sized[at], self._sizes[at] = (), 0

    def _changed_contents(self) -> Iterator[Change]:
        watched, self._contents = self._contents, []
        for container, names, before in watched:
            now = list(container)
            if len(now) > len(before) or any(map(is_not, now, before)):
                yield tuple(names), [*compress(now, map(is_not, now, before)), *now[len(before) :]]
            if len(now) <= _LARGE:
                self._contents.append((container, names, now))
            else:
                self.watch_size(container, names)

    def _new_keys(self) -> Iterator[Change]:
        before, self._key_counts = self._key_counts, list(map(len, self._namespaces))
        for at in _differing(before, self._key_counts):
            namespace = self._namespaces[at]
            for key, value in islice(list(namespace.items()), before[at], None):
                # Python adds dunders and submodules by itself.
                if type(key) is str and not key.startswith("__") and not issubclass(type(value), ModuleType):
                    names = (*self._namespace_names[at], key)
                    self.watch_key(namespace, key, names)
                    yield names, [value]


def _differing(before: list[int], now: list[int]) -> Iterable[int]:
    return () if before == now else list(compress(count(), map(ne, before, now)))


def _rebound(now: list[object], before: list[object], names: list[Sequence[str]]) -> Iterator[Change]:
    for at in list(compress(count(), map(is_not, now, before))):
        before[at] = now[at]
        if now[at] is not None:
            yield tuple(names[at]), [now[at]]
