"""Finds the objects that outlive a test, and notices values being stored in them. It runs none of their code."""

from __future__ import annotations

import functools
import gc
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from threading import local
from types import CellType, CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType, SimpleNamespace
from typing import Any

from .places import Place, Places
from .slots import Names, Slots

__all__ = ["ANY_CODE", "Cache", "Heap", "Names", "is_test_class"]

# The name of what is reached without being mentioned, as a fixture's value is.
ANY_CODE = ""

# Limits of the walk: links from a root, items of one container, and items among which a gap is looked for.
_DEPTH = 6
_ITEMS = 500
_FEW = 32

_ATOMS = {str, bytes, int, float, bool, complex, type(None), range}
_SEQUENCES = (list, set, deque, tuple, frozenset)
_LRU = type(functools.lru_cache(len))
_PARTS: dict[type, tuple[str, ...]] = {
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    MethodType: ("__self__", "__func__"),
    functools.partial: ("func", "args", "keywords"),
}


class Cache:
    """A function under functools.cache or lru_cache, whose counters tell when it is used."""

    def __init__(self, wrapper: Any) -> None:
        self.wrapper = wrapper
        self._info = wrapper.cache_info
        self._last = self._info()
        inner = vars(wrapper).get("__wrapped__")
        self.code = inner.__code__ if type(inner) is FunctionType else None
        self.has_grown = False
        # The key of the work that filled it.
        self.maker: str | None = None

    def was_used(self) -> bool:
        before, self._last = self._last, self._info()
        if before == self._last:
            return False
        only_hit = before.misses == self._last.misses and before.hits < self._last.hits
        self.has_grown = self._last.currsize > 0 and not only_hit
        return True


class Heap:
    def __init__(self, places: Places, on_cached: Callable[[CodeType], None]) -> None:
        self._places = places
        self._on_cached = on_cached
        # Each object is held, so that its id stays its own, beside the names that lead to it.
        self._seen: dict[int, tuple[object, list[str]]] = {}
        self._slots = Slots()
        self._caches: list[Cache] = []
        self._owned: dict[int, tuple[type, bool]] = {}
        # By name, the key of the work that made what is stored under it.
        self.makers: dict[str, str] = {}

    def add_module(self, namespace: dict[str, Any]) -> None:
        self._add_namespace(namespace, [], _DEPTH, lambda value: not issubclass(type(value), (ModuleType, type)))

    def add_class(self, cls: type) -> None:
        (namespace,) = gc.get_referents(vars(cls))
        self._add_namespace(namespace, [], _DEPTH, lambda value: type(value) is not FunctionType)

    def add(self, value: object, path: Iterable[str], depth: int = _DEPTH) -> None:
        """Watch value, which is reached through the names in path, and what it holds."""
        kind = type(value)
        if kind in _ATOMS or depth == 0 or issubclass(kind, ModuleType):
            return
        if id(value) in self._seen:
            aliases = self._seen[id(value)][1]
            aliases += [name for name in path if name not in aliases and len(aliases) < _FEW]
            return
        names = list(path)
        self._seen[id(value)] = value, names
        # Another thread may be changing what is walked.
        with suppress(RuntimeError):
            self._walk(value, names, depth - 1)

    def used_caches(self) -> list[Cache]:
        used = [cache for cache in self._caches if cache.was_used()]
        for cache in used:
            if cache.has_grown:
                self._add_cached_values(cache)
        return used

    def changes(self) -> set[Names]:
        """Return the names of each place where something was stored since the last call."""
        changed = set()
        for names, values in self._slots.changes():
            changed.add(names)
            for value in islice(values, _ITEMS):
                self.add(value, names)
        return changed

    def _walk(self, value: Any, names: list[str], depth: int) -> None:
        kind = type(value)
        if kind is FunctionType:
            self._add_function(value, names, depth)
        elif issubclass(kind, type):
            if self._owns(value) and not is_test_class(value):
                self.add_class(value)
        elif kind in _PARTS:
            for part in _PARTS[kind]:
                self.add(getattr(value, part), names, depth)
        elif kind is _LRU:
            self._add_cache(value)
        elif kind is ContextVar:
            self._slots.watch_result(functools.partial(value.get, None), names)
        else:
            self._add_items(value, names, depth)
            self._add_instance(value, names, depth)

    def _add_function(self, function: FunctionType, names: list[str], depth: int) -> None:
        attributes = vars(function)
        if function.__closure__ is None and not self._is_project(function.__globals__):
            return
        code = function.__code__
        own = [*names, code.co_name] if code.co_name != "<lambda>" else names
        self._add_namespace(attributes, own, depth, _is_blank)
        for default in (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()):
            self.add(default, own, depth)
        for name, cell in zip(code.co_freevars, function.__closure__ or ()):
            self._add_cell(cell, [*names, name], depth)

    def _add_cell(self, cell: CellType, names: list[str], depth: int) -> None:
        content = _content(cell)
        if type(content) is not FunctionType and not issubclass(type(content), type):
            self._slots.watch_result(functools.partial(_content, cell), names)
        self.add(content, names, depth)

    def _add_cache(self, wrapper: object) -> None:
        cache = Cache(wrapper)
        if cache.code and self._places.of_code(cache.code.co_filename)[0] in (Place.STANDARD, Place.RUNNER):
            return
        self._caches.append(cache)
        if cache.code:
            self._on_cached(cache.code)
        self._add_cached_values(cache)

    def _add_cached_values(self, cache: Cache) -> None:
        # A cached object may have lazy parts of its own.
        for part in islice(gc.get_referents(cache.wrapper), _ITEMS):
            for value in islice(reversed(part.values()), _FEW) if type(part) is dict else [part]:
                if self._owns(type(value)):
                    self.add(value, ())

    def _add_items(self, value: Any, names: list[str], depth: int) -> None:
        kind = type(value)
        if issubclass(kind, dict):
            self._slots.watch_size(dict.values(value), names)
            few = dict.__len__(value) <= _FEW
            for key, item in islice(dict.items(value), _ITEMS):
                if few and type(key) is str and _is_blank(item):
                    self._slots.watch_key(value, key, names)
                self.add(item, names, depth)
        elif kind in _SEQUENCES:
            if kind is list and len(value) <= _FEW and any(map(_is_blank, value)):
                self._slots.watch_content(value, names)
            elif kind not in (tuple, frozenset):
                self._slots.watch_size(value, names)
            for item in islice(value, _ITEMS):
                self.add(item, names, depth)

    def _add_instance(self, value: object, names: list[str], depth: int) -> None:
        kind = type(value)
        if kind is dict or kind in _SEQUENCES:
            return
        attributes = _attributes(value)
        # A library's objects change all the time (loggers, connections), so only its containers and wrappers count.
        is_holder = (
            kind in (SimpleNamespace, local) or _defines(kind, "__setitem__") or "__wrapped__" in (attributes or ())
        )
        if not self._owns(kind) and not (is_holder and kind.__module__ not in ("os", "unittest.mock")):
            return
        self.add(kind, (), depth)
        if attributes is not None:
            self._add_namespace(attributes, names, depth, _is_blank)
        for base in kind.__mro__:
            if "__slots__" in vars(base):
                self._add_members(value, base, names, depth)

    def _add_members(self, value: object, base: type, names: list[str], depth: int) -> None:
        for name, member in vars(base).items():
            if type(member) is MemberDescriptorType:
                content = _member(member, value)
                if _is_blank(content):
                    self._slots.watch_result(functools.partial(_member, member, value), [*names, name])
                self.add(content, [*names, name], depth)

    def _add_namespace(
        self, namespace: dict[str, Any], names: list[str], depth: int, may_be_rebound: Callable[[object], bool]
    ) -> None:
        self._slots.watch_new_keys(namespace, names)
        for key, value in list(namespace.items()):
            if type(key) is not str or (key.startswith("__") and key != "__wrapped__"):
                continue
            if may_be_rebound(value) and (type(value) is not FunctionType or value.__globals__ is namespace):
                self._slots.watch_key(namespace, key, [*names, key])
            if type(value) not in _ATOMS:
                self.add(value, [*names, key], depth)

    def _owns(self, cls: type) -> bool:
        if id(cls) not in self._owned:
            name = vars(cls).get("__module__")
            module = sys.modules.get(name) if type(name) is str else None
            self._owned[id(cls)] = cls, self._is_project(_attributes(module) or {})
        return self._owned[id(cls)][1]

    def _is_project(self, namespace: dict[str, Any]) -> bool:
        file = namespace.get("__file__")
        return type(file) is str and self._places.of_code(file)[0] is Place.PROJECT


def is_test_class(cls: type) -> bool:
    """Return whether cls holds tests. Its attributes then concern only those."""
    in_test_module = "test" in str(vars(cls).get("__module__"))
    return in_test_module and any(str(name).startswith("test_") for base in cls.__mro__ for name in vars(base))


def _is_blank(value: Any) -> bool:
    """Return whether value looks like a place kept for something to come."""
    kind = type(value)
    if kind in (bool, int, str, tuple, list, dict, set):
        return not value
    return value is None or value is ... or kind is object


def _defines(kind: type, name: str) -> bool:
    return any(name in vars(base) for base in kind.__mro__)


def _attributes(value: object) -> dict[str, Any] | None:
    if issubclass(type(value), local):
        return local.__getattribute__(value, "__dict__")  # type: ignore[arg-type,no-any-return]
    for base in type(value).__mro__:
        descriptor = vars(base).get("__dict__")
        # A proxy may make __dict__ a property, which would build what it stands for.
        if type(descriptor).__name__ in ("getset_descriptor", "member_descriptor"):
            with suppress(Exception):
                found = descriptor.__get__(value)  # type: ignore[union-attr]
                return found if type(found) is dict else None
    return None


def _content(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return None


def _member(member: MemberDescriptorType, value: object) -> object:
    try:
        return member.__get__(value)
    except AttributeError:
        return None
