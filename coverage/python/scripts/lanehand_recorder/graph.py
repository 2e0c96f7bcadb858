"""Long-lived objects, and the names through which code gets at them."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection
from functools import partial
from itertools import chain
from operator import is_not

from .system import __builtins__  # noqa: F401
from .watches import Slot, Watch

# How many links from a name are followed.
DEPTH = 6
# How many nodes are compared at once. All are asked if one has changed.
_GROUP = 32

_call: Callable[[partial[object]], object] = getattr(operator, "call", partial.__call__)

# Shared, and so never added to.
_NO_NODES: list[Node] = []


class Node:
    """An object, or a variable, with the ways to it."""

    __slots__ = ("children", "group", "names", "parents", "roots", "value", "watches")

    def __init__(self, value: object) -> None:
        # Held, so that its identity stays its own.
        self.value = value
        # Most of these stay empty. Lists and sets for each would double the work of the tests' garbage collections.
        self.names: tuple[str, ...] = ()
        self.watches: tuple[Watch, ...] = ()
        self.parents = self.children = _NO_NODES
        # The roots that have listed what is behind it, and must be told of more.
        self.roots: tuple[Root, ...] = ()
        self.group: Group | None = None

    def add_name(self, name: str) -> None:
        if name not in self.names:
            self.names += (name,)

    def adopt(self, child: Node) -> None:
        child.parents, self.children = child.parents or [], self.children or []
        child.parents.append(self)
        self.children.append(child)
        for root in self.roots:
            root.unseen.append(child)

    def nearest_names(self) -> set[str]:
        node = self
        for _ in range(DEPTH):
            names = set(node.names) or set().union(*(parent.names for parent in node.parents))
            if names or not node.parents:
                break
            node = node.parents[0]
        return names

    def paths(self) -> set[str]:
        """Return the names that lead here: its own, its holders', and those above where it was first found."""
        names = set(self.names).union(*(parent.names for parent in self.parents))
        node = self
        for _ in range(DEPTH):
            if node.parents:
                node = node.parents[0]
                names.update(node.names)
        return names


class Group:
    """The watches of a few nodes. Seldom has any of them changed, and one comparison in C can tell so."""

    __slots__ = ("_getters", "_items", "_opaque", "_views", "nodes", "suspects")

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        # The nodes that may have changed since they were last asked.
        self.suspects: set[Node] = set()
        self._views: list[Collection[object]] = []
        self._getters: list[partial[object]] = []
        self._opaque: list[Node] = []
        self._items: list[object] | None = None

    def add(self, node: Node) -> None:
        node.group = self
        self.nodes.append(node)
        self._items = None

    def look(self) -> None:
        """Bring the suspects up to date."""
        before, items = self._items, self._read()
        if before is not None and len(items) == len(before) and not any(map(is_not, items, before)):
            self.suspects.update(self._opaque)
            return
        watches = [(watch, node) for node in self.nodes for watch in node.watches]
        self._views = [watch.view for watch, _ in watches if watch.view is not None]
        self._getters = [watch.get for watch, _ in watches if type(watch) is Slot]
        self._opaque = [node for watch, node in watches if watch.view is None and type(watch) is not Slot]
        self._items = self._read()
        self.suspects.update(self.nodes)

    def _read(self) -> list[object]:
        return [*chain.from_iterable(self._views), *map(_call, self._getters)]


class Root:
    """All that lies behind one name."""

    __slots__ = ("_groups", "_nodes", "_own", "_seen", "unseen")

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        # The nodes that have come to be behind it since it last listed its groups.
        self.unseen: list[Node] = []
        self._seen: set[Node] = set()
        self._groups: set[Group] = set()
        # The group that takes the nodes which no other root has found.
        self._own: Group | None = None

    def add(self, node: Node) -> None:
        self._nodes.append(node)
        self.unseen.append(node)

    def groups(self) -> set[Group]:
        while self.unseen:
            node = self.unseen.pop()
            if node not in self._seen:
                self._seen.add(node)
                node.roots += (self,)
                self.unseen += node.children
                if node.watches:
                    self._groups.add(node.group or self._take(node))
        return self._groups

    def _take(self, node: Node) -> Group:
        if self._own is None or len(self._own.nodes) >= _GROUP:
            self._own = Group()
        self._own.add(node)
        return self._own

    def within(self, width: int) -> set[Node]:
        """Return all the nodes, except those inside what holds more than width objects."""
        level = set(self._nodes)
        seen = set(level)
        while level:
            narrow = [node for node in level if len(node.children) <= width]
            level = {child for node in narrow for child in node.children} - seen
            seen |= level
        return seen


def suspects_behind(roots: set[Root]) -> list[Node]:
    """Return the nodes that may have something to tell. Many names lead to one node, and it is looked at once."""
    found: list[Node] = []
    for group in set().union(*[root.groups() for root in roots]):
        group.look()
        if group.suspects:
            reached = [node for node in group.suspects if not roots.isdisjoint(node.roots)]
            group.suspects.difference_update(reached)
            found += reached
    return found
