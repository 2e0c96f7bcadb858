"""Follows values that one test computes and later ones only look up.

Between spans, the heap is checked for values that were stored. From then on, code that mentions a name under which
such a value is reached leans on the work that made it. The first time, that work is the whole span. After it, the
functions that mention the name are framed, so that a growing cache depends only on what ran inside them.
"""

from __future__ import annotations

from collections.abc import Iterable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING

from .heap import ANY_CODE, Heap, Names
from .objects import Cache, identity
from .spans import Span, Unit

if TYPE_CHECKING:
    from .recorder import Recorder

# How many calls of one function are followed exactly, between two checks.
_CALL_BUDGET = 24
_IMPORT_WIDTH = 32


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
        # What the current test was handed, and so need not mention.
        self.parameters: list[object] = []
        self._busy_names: set[str] = set()
        self._cached_code: set[CodeType] = set()
        self._extents: dict[Unit, Extent] = {}
        self._kept: set[str] = set()
        self._replaced: list[str] = []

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

    def key_to_lean_on(self, span: Span) -> str:
        """Return a span's key, and see to it that the span is sent under it even if it is a test."""
        self._kept.add(span.key)
        return span.key

    def keeps_work_of(self, span: Span) -> bool:
        return span.key in self._kept

    def on_setattr(self, target: object, name: str, _value: object) -> None:
        # A function that compiles itself when first called.
        if name == "__code__" and isinstance(target, FunctionType):
            self._replaced.append(target.__name__)

    def keep(self, names: Iterable[str], span: Span) -> None:
        """Make code that mentions one of the names lean on span from now on."""
        self._store(self.everywhere, names, span)

    def settle(self, span: Span) -> None:
        """Credit span, and the extents within it, with the values that it looked up and those that it stored."""
        extents, self._extents = list(self._extents.values()), {}
        mentioned = {ANY_CODE}.union(*(self.credit_reads(reader, reader.units) for reader in (span, *extents)))
        # Many modules add to one registry, and going through all of it after each would take quadratic time.
        is_import = any(unit.is_module for unit in span.units)
        width = _IMPORT_WIDTH if is_import else None
        while self._replaced:
            self.keep([self._replaced.pop()], span)
        for heap in (self.everywhere, *self.nearby):
            for cache in heap.used_caches():
                self._settle_cache(cache, span, extents)
        for heap in self.nearby:
            self._store(heap, {name for names, _ in heap.changes(mentioned, width) for name in names}, span)
        changes = self.everywhere.changes(mentioned, width)
        makers: dict[str, set[Span]] = {}
        for names, _ in changes:
            maker = self._maker(names, extents) or span
            for name in names:
                makers.setdefault(name, set()).add(maker)
        for name, spans in makers.items():
            for maker in spans:
                self.keep([name], maker)
        fresh = {name for names, recurs in changes if recurs for name in names} - self._busy_names
        if fresh and not is_import:
            self._busy_names |= fresh
            for unit in list(self._recorder.tracer.units.values()):
                self._frame(unit)

    def credit_reads(self, reader: Span, units: Iterable[Unit]) -> set[str]:
        """Make reader lean on the makers of whatever the units mention, and return the names that they mention."""
        given = map(self.everywhere.names_of, self.parameters)
        mentioned = {ANY_CODE}.union(*given, *(unit.names for unit in list(units)))
        for heap in (self.everywhere, *self.nearby):
            for name in mentioned & heap.makers.keys():
                self._recorder.note("leans", heap.makers[name], reader)
        return mentioned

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

    def _store(self, heap: Heap, names: Iterable[str], maker: Span) -> None:
        for name in names:
            heap.makers[name] = self._chain("the value kept in " + name, heap.makers.get(name), maker)

    def _chain(self, label: str, earlier: str | None, maker: Span) -> str:
        """Return a key that stands for the earlier makers and this one, without burdening the earlier readers."""
        link = self._recorder.new_span(self._recorder.unique(label))
        link.note("leans", self.key_to_lean_on(maker))
        if earlier:
            link.note("leans", earlier)
        return link.key

    def _frame_code(self, code: CodeType) -> None:
        self._cached_code.add(code)
        unit = self._recorder.tracer.units.get(identity(code))
        if unit:
            self._frame(unit)

    def _frame(self, unit: Unit) -> None:
        if not unit.framed and self.wants(unit):
            unit.framed = True
            self._recorder.tracer.rearm(unit)
