"""Follows values that one test computes and later ones only look up.

Between spans, the heap is checked for values that were stored. From then on, code that mentions a name under which
such a value is reached leans on the work that made it. The first time, that work is the whole span. For a
cache that goes on growing, it is narrowed to an extent where that can be shown to be safe.
"""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType
from typing import TYPE_CHECKING

from .extents import Extent, Extents
from .heap import ANY_CODE, Heap
from .objects import Cache
from .spans import Span, Unit
from .system import __builtins__  # noqa: F401

if TYPE_CHECKING:
    from .recorder import Recorder

# An import looks into nothing wider: many modules add to one registry, and going through it would be quadratic.
_IMPORT_WIDTH = 32


class Memory:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self.extents = Extents(recorder)
        self.everywhere = self.new_heap()
        # The heaps of the current test's classes and fixtures, which other tests cannot reach.
        self.nearby: list[Heap] = []
        # What the current test was handed, and so need not mention.
        self.parameters: list[object] = []
        # An import interrupts the extents around it, and they go on afterwards.
        self.left_open: list[Extent] = []
        self._kept: set[str] = set()
        self._replaced: list[str] = []

    def new_heap(self) -> Heap:
        return Heap(self._recorder.places, self.extents.follow_code)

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
        readers = [span, *self.extents.all(), *self.left_open]
        mentioned = {ANY_CODE}.union(*(self.credit_reads(reader, reader.units) for reader in readers))
        is_import = any(unit.is_module for unit in span.units)
        width = _IMPORT_WIDTH if is_import else None
        while self._replaced:
            self.keep([self._replaced.pop()], span)
        for heap in (self.everywhere, *self.nearby):
            for cache in heap.used_caches():
                self._settle_cache(cache, readers)
        for heap in self.nearby:
            self._store(heap, {name for change in heap.changes(mentioned, width) for name in change.names}, span)

        changes = self.everywhere.changes(mentioned, width)
        made: dict[Span, set[str]] = {}
        for change in changes:
            fillers: list[Span] = [*self.extents.fillers_of(change.cache)] if change.cache else []
            for maker in fillers or [span]:
                made.setdefault(maker, set()).update(change.names)
        for maker, names in made.items():
            self.keep(names, maker)
        for change in changes:
            if change.cache and not is_import:
                self.extents.follow_cache(change.cache, change.own_names)
        self.extents.reset()

    def credit_reads(self, reader: Span, units: Iterable[Unit]) -> set[str]:
        """Make reader lean on the makers of whatever the units mention, and return the names that they mention."""
        given = map(self.everywhere.names_of, self.parameters)
        mentioned = {ANY_CODE}.union(*given, *(unit.names for unit in list(units)))
        for heap in (self.everywhere, *self.nearby):
            for name in mentioned & heap.makers.keys():
                self._recorder.note("leans", heap.makers[name], reader)
        return mentioned

    def _settle_cache(self, cache: Cache, readers: list[Span]) -> None:
        if cache.maker:
            # There is no telling in which extent the hit was.
            for reader in readers:
                self._recorder.note("leans", cache.maker, reader)
        if cache.has_grown:
            calls: list[Span] = [extent for extent in self.extents.all() if extent.unit.code is cache.code]
            for maker in calls or readers[:1]:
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
