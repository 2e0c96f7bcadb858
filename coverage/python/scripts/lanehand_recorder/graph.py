"""Long-lived objects, and the names through which code gets at them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from itertools import chain
from operator import is_not

from .system import __builtins__  # noqa: F401
from .watches import Watch

# How many links from a name are followed.
DEPTH = 6

# Shared, and so never added to.
_NO_NODES: list[Node] = []


class Node:
    """An object, or a variable, with the ways to it."""

    __slots__ = ("children", "names", "parents", "roots", "value", "watches")

    def __init__(self, value: object) -> None:
        # Held, so that its identity stays its own.
        self.value = value
        # Most of these stay empty. Lists and sets for each would double the work of the tests' garbage collections.
        self.names: tuple[str, ...] = ()
        self.watches: tuple[Watch, ...] = ()
        self.parents = self.children = _NO_NODES
        # The roots that have listed what is behind it, and must do so again if that changes.
        self.roots: tuple[Root, ...] = ()

    def add_name(self, name: str) -> None:
        if name not in self.names:
            self.names += (name,)

    def adopt(self, child: Node) -> None:
        child.parents, self.children = child.parents or [], self.children or []
        child.parents.append(self)
        self.children.append(child)
        for root in self.roots:
            root.views = None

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


class Root:
    """All that lies behind one name. Seldom has any of it changed, and one comparison in C can tell so."""

    __slots__ = ("_items", "_nodes", "_others", "views")

    def __init__(self) -> None:
        self._nodes: list[Node] = []
        self.views: list[Collection[object]] | None = None
        self._items: Sequence[object] = ()
        self._others: Sequence[tuple[Watch, Node]] = ()

    def add(self, node: Node) -> None:
        self._nodes.append(node)
        self.views = None

    def suspects(self) -> Sequence[tuple[Watch, Node]]:
        """Return the watches that may have something to tell."""
        if self.views is not None:
            items = list(chain.from_iterable(self.views))
            if len(items) == len(self._items) and not any(map(is_not, items, self._items)):
                return self._others
        watches = self.watches(None)
        for node in self._behind(None):
            if self not in node.roots:
                node.roots += (self,)
        self._others = [(watch, node) for watch, node in watches if watch.view is None]
        self.views = [watch.view for watch, _ in watches if watch.view is not None]
        self._items = list(chain.from_iterable(self.views))
        return watches

    def watches(self, width: int | None) -> list[tuple[Watch, Node]]:
        """Return all the watches, except those inside what holds more than width objects."""
        return [(watch, node) for node in self._behind(width) for watch in node.watches]

    def _behind(self, width: int | None) -> set[Node]:
        level = set(self._nodes)
        seen = set(level)
        while level:
            narrow = [node for node in level if width is None or len(node.children) <= width]
            level = {child for node in narrow for child in node.children} - seen
            seen |= level
        return seen
