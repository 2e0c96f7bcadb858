"""Narrows the work that fills a growing cache from a whole test down to the function that fills it."""

from __future__ import annotations

from collections.abc import Iterable
from types import CodeType
from typing import TYPE_CHECKING

from .objects import identity
from .spans import Span, Unit
from .system import __builtins__  # noqa: F401
from .watches import Watch

if TYPE_CHECKING:
    from .recorder import Recorder

# How many calls of one function are followed exactly in a test, and how many places of one name.
_CALLS = 16
_PLACES = 32


class Extent(Span):
    """What ran inside the calls of one function."""

    def __init__(self, key: str, unit: Unit, watches: set[Watch]) -> None:
        super().__init__(key)
        self.unit = unit
        # The caches that the function mentions.
        self.watches = watches
        # For each call, the extents that were open around it.
        self.calls: list[list[Extent]] = []
        # Following every call would cost too much, so after some a last extent stays open until the test ends.
        self.tail: Extent | None = None


class Extents:
    """Frames the functions that mention a cache, and keeps their extents since the last settling."""

    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._caches: dict[str, set[Watch]] = {}
        self._cached_code: set[CodeType] = set()
        self.current: dict[Unit, Extent] = {}
        # How each cache looked when last seen, and those that have changed inside an extent and outside all.
        self._marks: dict[Watch, int] = {}
        self._filled: set[Watch] = set()
        self._strays: set[Watch] = set()

    def wants(self, unit: Unit) -> bool:
        return bool(unit.entry) and (not unit.names.isdisjoint(self._caches) or unit.code in self._cached_code)

    def follow_cache(self, watch: Watch, names: Iterable[str]) -> None:
        is_new = False
        for name in names:
            is_new |= name not in self._caches
            if len(self._caches.setdefault(name, set())) < _PLACES:
                self._caches[name].add(watch)
                self._marks[watch] = watch.mark()
        for unit in list(self._recorder.tracer.units.values()) if is_new else ():
            self._frame(unit)

    def follow_code(self, code: CodeType) -> None:
        self._cached_code.add(code)
        if unit := self._recorder.tracer.units.get(identity(code)):
            self._frame(unit)

    def _frame(self, unit: Unit) -> None:
        if not unit.framed and self.wants(unit):
            unit.framed = True
            self._recorder.tracer.rearm(unit)

    def of(self, unit: Unit) -> Extent:
        if unit not in self.current:
            watches = {watch for name in unit.names & self._caches.keys() for watch in self._caches[name]}
            self.current[unit] = Extent(self._recorder.unique("a value kept by " + unit.code.co_name), unit, watches)
            self._recorder.share(self.current[unit])
        return self.current[unit]

    def enter(self, extent: Extent, around: list[Extent]) -> Extent:
        """Note a call, and return the extent that takes it: this one, or else its tail."""
        extent.calls.append(around)
        exact = [outer.watches for outer in around if self.current.get(outer.unit) is outer]
        for watch in extent.watches.difference(*exact):
            if watch.mark() != self._marks[watch]:
                self._strays.add(watch)
        if len(extent.calls) > _CALLS:
            extent.tail = Extent(extent.key + " and after", extent.unit, extent.watches)
            self._recorder.share(extent.tail)
        return extent.tail or extent

    def leave(self, extent: Extent) -> None:
        if self.current.get(extent.unit) is extent:
            for watch in extent.watches:
                before, self._marks[watch] = self._marks[watch], watch.mark()
                if before != self._marks[watch]:
                    self._filled.add(watch)

    def fillers_of(self, watch: Watch) -> list[Extent]:
        """Return the extents of the one function inside which a cache was both missed and filled, if there is one."""
        involved = [extent for extent in self.current.values() if watch in extent.watches]
        outermost = [extent for extent in involved if any(set(around).isdisjoint(involved) for around in extent.calls)]
        if len(outermost) != 1 or watch in self._strays:
            return []
        (extent,) = outermost
        if watch in self._filled and watch.mark() == self._marks[watch]:
            return [extent]
        return [extent, extent.tail] if extent.tail else []

    def all(self) -> list[Extent]:
        return [part for extent in self.current.values() for part in (extent, extent.tail) if part]

    def reset(self) -> None:
        self.current, self._filled, self._strays = {}, set(), set()
        self._marks = {watch: watch.mark() for watch in self._marks}
