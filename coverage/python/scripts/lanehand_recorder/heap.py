"""Finds the objects that outlive a test, and notices values being stored in them.

Code gets at such an object by mentioning a global or a class attribute that leads to it, or through its own closure.
So only what lies behind the names that were mentioned is checked, and the cost follows the test and not the project.
"""

from __future__ import annotations

import sys
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from . import objects
from .graph import DEPTH, Node, Root, suspects_behind
from .objects import identity
from .places import Place, Places
from .spans import name_of_code
from .system import __builtins__  # noqa: F401
from .watches import Container, Namespace, Scopes, Slot, Watch

Names = frozenset[str]

# The name of what is reached without being mentioned, as a fixture's value is.
ANY_CODE = "*"

# How many items of one container are followed.
_ITEMS = 500

_ATOMS = {str, bytes, int, float, bool, complex, type(None), range}
_SEQUENCES = (list, set, deque, tuple, frozenset)
_PARTS: dict[type, tuple[str, ...]] = {
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget",),
    MethodType: ("__self__", "__func__"),
    partial: ("func", "args", "keywords"),
}


class Change(NamedTuple):
    # The names that lead to the place.
    names: Names
    # The nearest of them, and the place itself if more is likely to be stored there, unlike in a singleton.
    own_names: Names = Names()
    cache: Watch | None = None


class Heap:
    def __init__(self, places: Places, on_cached: Callable[[CodeType], None]) -> None:
        self._places = places
        self._on_cached = on_cached
        self._nodes: dict[int, Node] = {}
        self._roots: defaultdict[str, Root] = defaultdict(Root)
        self._scopes = Scopes()
        self._written: set[tuple[Watch, str]] = set()
        self._caches: list[objects.Cache] = []
        self._owned: dict[int, tuple[type, bool]] = {}
        # By name, the key of the work that made what is stored under it.
        self.makers: dict[str, str] = {}

    def add_scope(self, namespace: dict[str, Any]) -> None:
        """Watch the variables of a module or a class."""
        self._scopes.add(namespace)
        for name, value in list(namespace.items()):
            if type(name) is not str or objects.is_dunder(name) or issubclass(type(value), ModuleType):
                continue
            # A module's own function may replace itself with what it has built.
            is_borrowed = type(value) is FunctionType and value.__globals__ is not namespace
            is_fixed = is_borrowed or issubclass(type(value), (type, property, classmethod, staticmethod))
            self.add_root(name, value, None if is_fixed else namespace)

    def add_root(self, name: str, value: object, namespace: dict[str, Any] | None = None) -> None:
        """Watch what value holds, and also its variable if that is in a namespace."""
        variable = Node(None)
        variable.add_name(name)
        if namespace is not None:
            variable.watches += (Slot(name, partial(namespace.get, name)),)
        self._add(value, variable, "", DEPTH)
        if variable.watches or variable.children:
            self._roots[name].add(variable)

    def names_of(self, value: object) -> set[str]:
        node = self._nodes.get(identity(value))
        return node.paths() if node else set()

    def used_caches(self) -> list[objects.Cache]:
        used = [cache for cache in self._caches if cache.was_used()]
        for cache in used:
            if cache.has_grown:
                self._add_results(cache)
        return used

    def changes(self, mentioned: set[str], width: int | None) -> set[Change]:
        """Return each place where something was stored since it was last checked.

        It looks behind the mentioned names, but not into the items of what holds more than width objects.
        """
        changed = set()
        for namespace, name, value in self._scopes.additions():
            self.add_root(name, value, namespace)
            changed.add(Change(Names([name])))
        roots = {self._roots[name] for name in mentioned & self._roots.keys()}
        suspects = set().union(*[root.within(width) for root in roots]) if width else suspects_behind(roots)
        places = [(watch, node) for node in suspects for watch in node.watches]
        for watch, node in places:
            if stored := watch.stored():
                paths = node.paths()
                for name, value in stored[-_ITEMS:]:
                    recurs = type(watch) is Container or (watch, name) in self._written
                    own = Names([name] if name else node.nearest_names())
                    changed.add(Change(own.union(paths), own, watch if recurs else None))
                    self._written.add((watch, name))
                    self._add(value, node, name, DEPTH)
        return changed

    def _add(self, value: Any, parent: Node, name: str, depth: int) -> None:
        kind = type(value)
        if kind in _ATOMS or depth == 0 or issubclass(kind, ModuleType):
            return
        if issubclass(kind, type):
            self._add_class(value)
            return
        known = self._nodes.get(identity(value))
        node = known or self._nodes.setdefault(identity(value), Node(value))
        if known is None:
            # Another thread may be changing what is walked.
            with suppress(RuntimeError):
                self._walk(node, value, depth - 1)
        # One that is still being walked may seem empty, but then it is reached the way the walk came.
        if (node.watches or node.children) and parent not in node.parents[-1:]:
            parent.adopt(node)
            if name:
                node.add_name(name)

    def _add_class(self, cls: type) -> None:
        if identity(cls) not in self._nodes:
            self._nodes[identity(cls)] = Node(cls)
            if self._owns(cls) and not objects.is_test_class(cls):
                self.add_scope(objects.class_namespace(cls))

    def _walk(self, node: Node, value: Any, depth: int) -> None:
        kind = type(value)
        if kind is FunctionType:
            self._walk_function(node, value, depth)
        elif kind in _PARTS:
            self._add_all((getattr(value, part) for part in _PARTS[kind]), node, depth)
        elif kind is objects.LRU:
            self._add_cache(objects.Cache(value))
        elif kind is ContextVar:
            node.watches += (Slot("", partial(value.get, None)),)
        elif kind in _SEQUENCES:
            if kind not in (tuple, frozenset):
                node.watches += (Container(value),)
            self._add_all(value, node, depth)
        else:
            if issubclass(kind, dict):
                node.watches += (Container(dict.values(value)),)
                self._add_all(dict.values(value), node, depth)
            if kind is not dict:
                self._walk_instance(node, value, depth)

    def _add_all(self, values: Iterable[object], parent: Node, depth: int) -> None:
        for value in islice(values, _ITEMS):
            if type(value) not in _ATOMS:
                self._add(value, parent, "", depth)

    def _walk_function(self, node: Node, function: FunctionType, depth: int) -> None:
        if function.__closure__ is None and not self._is_project(function.__globals__):
            return
        code = function.__code__
        self._add_all((*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()), node, depth)
        for cell in function.__closure__ or ():
            value = objects.cell_value(cell)
            if type(value) is not FunctionType and not issubclass(type(value), type):
                node.watches += (Slot("", partial(objects.cell_value, cell)),)
            self._add(value, node, "", depth)
        if node.watches or node.children:
            # Its code gets at these without mentioning anything.
            node.add_name(name_of_code(code))
            self._roots[name_of_code(code)].add(node)
        # Only a function that knows its own name, or has been given attributes, is likely to keep things there.
        if vars(function) or code.co_name in (*code.co_names, *code.co_freevars):
            self._walk_attributes(node, vars(function), depth)

    def _walk_instance(self, node: Node, value: object, depth: int) -> None:
        kind = type(value)
        attributes = objects.attributes_of(value)
        if not self._owns(kind) and not objects.is_holder(kind, attributes):
            return
        self._add_class(kind)
        if attributes is not None:
            self._walk_attributes(node, attributes, depth)
        for member in objects.members_of(kind):
            content = objects.member_value(member, value)
            if objects.is_blank(content):
                node.watches += (Slot(member.__name__, partial(objects.member_value, member, value)),)
            self._add(content, node, member.__name__, depth)

    def _walk_attributes(self, node: Node, attributes: dict[str, Any], depth: int) -> None:
        items = [(name, value) for name, value in attributes.items() if type(name) is str]
        node.watches += (Namespace(attributes, [name for name, value in items if objects.is_blank(value)]),)
        for name, value in items:
            if name == "__wrapped__":
                self._add(value, node, "", depth)
            elif type(value) not in _ATOMS and not objects.is_dunder(name):
                self._add(value, node, name, depth)

    def _add_cache(self, cache: objects.Cache) -> None:
        if cache.code and self._places.of_code(cache.code.co_filename)[0] in (Place.STANDARD, Place.RUNNER):
            return
        self._caches.append(cache)
        if cache.code:
            self._on_cached(cache.code)
        self._add_results(cache)

    def _add_results(self, cache: objects.Cache) -> None:
        # A cached object may have lazy parts of its own.
        for value in cache.held()[-_ITEMS:]:
            if cache.code and identity(value) not in self._nodes and self._owns(type(value)):
                self.add_root(cache.code.co_name, value)

    def _owns(self, cls: type) -> bool:
        if identity(cls) not in self._owned:
            name = vars(cls).get("__module__")
            module = sys.modules.get(name) if type(name) is str else None
            self._owned[identity(cls)] = cls, self._is_project(objects.attributes_of(module) or {})
        return self._owned[identity(cls)][1]

    def _is_project(self, namespace: dict[str, Any]) -> bool:
        file = namespace.get("__file__")
        return type(file) is str and self._places.of_code(file)[0] is Place.PROJECT
