"""Follows values that one test computes and later ones only look up.

Between spans, the heap is checked for values that were stored. From then on, code that mentions a name under which
such a value is reached leans on the work that made it. The first time, that work is the whole span. After it, the
functions that mention the name are framed, so that a growing cache depends only on what ran inside them.
"""

from __future__ import annotations

from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING

from .heap import ANY_CODE, Cache, Heap, Names
from .spans import Span, Unit

if TYPE_CHECKING:
    from .recorder import Recorder

# How many calls of one function are followed exactly, between two checks.
_CALL_BUDGET = 24


class Extent(Span):
    """What ran inside the calls of one function."""

    def __init__(self, key: str, unit: Unit) -> None:
        super().__init__(key)
        self.unit = unit
        self._calls: list[list[Extent]] = []

    @property
    def is_spent(self) -> bool:
        return len(self._calls) >= _CALL_BUDGET

    def count_call(self, around: list[Extent]) -> None:
        self._calls.append(around)

    def always_inside(self, others: list[Extent]) -> bool:
        return all(any(outer in others for outer in around) for around in self._calls)


class Memory:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.everywhere = self.new_heap()
        # The heaps of the current test's classes and fixtures, which other tests cannot reach.
        self.nearby: list[Heap] = []
        self._busy_names: set[str] = set()
        self._cached_code: set[CodeType] = set()
        self._extents: dict[Unit, Extent] = {}
        self._kept: set[str] = set()
        self._replaced: list[Names] = []

    def new_heap(self) -> Heap:
        return Heap(self._recorder.places, self._frame_code)

    def wants(self, unit: Unit) -> bool:
        """Return whether the unit's calls should be followed."""
        if not unit.entry:
            return False
        return not self._busy_names.isdisjoint(unit.names) or unit.code in self._cached_code

    def extent_of(self, unit: Unit) -> Extent:
        if unit not in self._extents:
            self._extents[unit] = Extent(self._recorder.unique("a value kept by " + unit.code.co_name), unit)
            self._recorder.share(self._extents[unit])
        return self._extents[unit]

    def keeps_work_of(self, span: Span) -> bool:
        return span.key in self._kept

    def on_setattr(self, target: object, name: str, _value: object) -> None:
        # A function that compiles itself when first called.
        if name == "__code__" and isinstance(target, FunctionType):
            self._replaced.append((target.__name__,))

    def keep(self, names: Names, span: Span) -> None:
        """Make code that mentions one of the names lean on span from now on."""
        self._store(self.everywhere, names, span)

    def settle(self, span: Span) -> None:
        """Credit span, and the extents within it, with the values that it looked up and those that it stored."""
        extents, self._extents = list(self._extents.values()), {}
        for reader in (span, *extents):
            self.credit_reads(reader, reader.units)
        while self._replaced:
            self.keep(self._replaced.pop(), span)
        for heap in (self.everywhere, *self.nearby):
            for cache in heap.used_caches():
                self._settle_cache(cache, span, extents)
        for heap in self.nearby:
            for names in heap.changes():
                self._store(heap, names, span)
        changes = self.everywhere.changes()
        for names in changes:
            self.keep(names, self._maker(names, extents) or span)
        fresh = {name for names in changes for name in names} - self._busy_names
        if fresh:
            self._busy_names |= fresh
            for unit in list(self._recorder.tracer.units.values()):
                self._frame(unit)

    def credit_reads(self, reader: Span, units: Iterable[Unit]) -> None:
        for heap in (self.everywhere, *self.nearby):
            if heap.makers:
                stored = set(heap.makers)
                mentioned = stored & {ANY_CODE}
                for unit in units:
                    mentioned |= stored & unit.names
                for name in mentioned:
                    self._recorder.note("leans", heap.makers[name], reader)

    def _maker(self, names: Names, extents: list[Extent]) -> Extent | None:
        """Return the one function inside which the value was both missed and stored, if there is one."""
        if not self._busy_names.issuperset(names):
            return None
        involved = [extent for extent in extents if not extent.unit.names.isdisjoint(names)]
        outermost = [extent for extent in involved if not extent.always_inside(involved)]
        return outermost[0] if len(outermost) == 1 else None

    def _settle_cache(self, cache: Cache, span: Span, extents: list[Extent]) -> None:
        if cache.maker:
            # There is no telling in which extent the hit was.
            for reader in (span, *extents):
                self._recorder.note("leans", cache.maker, reader)
        if cache.has_grown:
            maker = next((extent for extent in extents if extent.unit.code is cache.code), span)
            cache.maker = self._chain("a cached call", cache.maker, maker)

    def _store(self, heap: Heap, names: Names, maker: Span) -> None:
        for name in names:
            heap.makers[name] = self._chain("the value kept in " + (name or "a fixture"), heap.makers.get(name), maker)

    def _chain(self, label: str, earlier: str | None, maker: Span) -> str:
        """Return a key that stands for the earlier makers and this one, without burdening the earlier readers."""
        self._kept.add(maker.key)
        link = self._recorder.new_span(self._recorder.unique(label))
        link.note("leans", maker.key)
        if earlier:
            link.note("leans", earlier)
        return link.key

    def _frame_code(self, code: CodeType) -> None:
        self._cached_code.add(code)
        unit = self._recorder.tracer.units.get(id(code))
        if unit:
            self._frame(unit)

    def _frame(self, unit: Unit) -> None:
        if not unit.framed and self.wants(unit):
            unit.framed = True
            self._recorder.tracer.rearm(unit)
