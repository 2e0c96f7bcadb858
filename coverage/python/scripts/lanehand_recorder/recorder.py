"""Credits whatever happens to the span that is open, and sends the spans to the Go side."""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import RLock
from types import CodeType, FrameType
from typing import Any, NamedTuple

from . import bytecode, family, tracers
from .builders import is_builder
from .extents import Extent
from .job import Job, Log
from .lookups import Lookups
from .memory import Memory
from .places import Place, Places
from .spans import Fact, Span, Unit
from .system import __builtins__, os, real  # noqa: F401


class _Open(NamedTuple):
    span: Span
    # The frame whose end closes the span, if one does.
    frame: FrameType | None = None


class Recorder:
    """Keeps one stack of spans for all threads.

    A span leans on those opened above it, so work that another thread does meanwhile is credited too widely but never
    lost. In a child of a test the stack holds a single span, and each fact is sent at once: it may be killed any time.
    """

    def __init__(self, job: Job) -> None:
        self.job = job
        self.places = Places(job)
        self.tracer: tracers.Tracer = tracers.Best(self)
        self.memory = Memory(self)
        self.lookups = Lookups(self)
        # The builders that are yet to be called.
        self._builders: set[Unit] = set()
        # Handlers of audit events, by name. They take the event's arguments.
        self._audits: dict[str, Callable[..., None]] = {"object.__setattr__": self.memory.on_setattr}
        # The key of each loaded file's import.
        self._imports: dict[str, str] = {}
        # The top-level names of the project's loaded modules.
        self.packages: set[str] = set()
        self._is_child = False
        self.is_plain = False
        # Whether any of the project's functions has run since the last settling.
        self._has_run = False
        # The units whose lines have switched themselves off, with the span credited with them, unless several were.
        self._silent: dict[Unit, Span | None] = {}
        self._begin_process()
        self.owner = self._token
        self._family = family.Family(job, self.owner)
        self.session = self.new_span("the start of the run")
        # Code that has no outline, such as a doctest, may use any name of any loaded file.
        self.every_name = self.new_span(self.unique("code in a string"))
        self._stack = [_Open(self.session)]

    def _begin_process(self) -> None:
        self._token = f"{os.getpid()}-{os.urandom(3).hex()}"
        self._serial = itertools.count()
        self._lock = RLock()
        self._unsent: dict[Span, None] = {}
        self.log = Log(os.path.join(self.job.folder, self._token + ".events"))

    def become_child(self, owner: str) -> None:
        """Turn into a process that a test started or forked."""
        self.tracer.drain()
        self._begin_process()
        self.owner, self._is_child = owner, True
        self.session = self.new_span(self.unique("a subprocess"))
        self.every_name = self.new_span(self.unique("code in a string"))
        for file in self._imports:
            self.every_name.note("exposed", file)
        self._stack = [_Open(self.session)]
        for unit in list(self.tracer.units.values()):
            unit.lines = set()
            self.tracer.rearm(unit)
        self.tracer.report = self._report
        self.publish()
        family.join(self.job, owner, self.session.key)

    def on_audit(self, handler: Callable[..., None], *events: str) -> None:
        for event in events:
            if event in self._audits:
                raise ValueError(f"the audit event {event} has a handler already")
            self._audits[event] = handler

    def start(self) -> None:
        audits = self._audits

        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in audits:
                audits[event](*arguments)

        self.tracer.start()
        if isinstance(self.tracer, tracers.SetTrace):
            self.on_audit(self._on_settrace, "sys.settrace")
        sys.addaudithook(audit)

    def go_plain(self) -> None:
        """Follow no lines and no kept values from now on, but only the files, variables and programs that are used."""
        self.is_plain = True
        self._audits.pop("sys.settrace", None)
        self.tracer.abandon()
        self.tracer = tracers.Blind(self)

    def _on_settrace(self) -> None:
        # A debugger or coverage tool takes the tracer's place. These modules only put back what was there.
        frame = real.frame(1).f_back
        if frame and frame.f_globals.get("__name__") not in ("threading", "doctest", tracers.__name__):
            self.lose_sight()

    def stop(self) -> None:
        with self._lock:
            if not self._is_child:
                self._settle()
            self.publish()
            self.tracer.stop()
            self._audits.clear()

    @property
    def current(self) -> Span:
        return self._stack[-1].span

    @property
    def task(self) -> Span:
        """The innermost span that is not a function's extent."""
        return next(entry.span for entry in self._stack[::-1] if not isinstance(entry.span, Extent))

    def unique(self, label: str) -> str:
        return f"{label} #{self._token}-{next(self._serial)}"

    def new_span(self, key: str) -> Span:
        return self.share(Span(key))

    def share(self, span: Span) -> Span:
        """Have a span sent under its key, for others to lean on."""
        self._unsent[span] = None
        return span

    def note(self, fact: Fact, value: str, span: Span | None = None) -> None:
        span = span or self.current
        if span.note(fact, value):
            self._unsent[span] = None
            if self._is_child:
                self.publish()

    def lean_on_import(self, file: str, span: Span | None = None) -> None:
        if file in self._imports:
            self.note("leans", self._imports[file], span)

    def lose_sight(self) -> None:
        """Make the current span depend on everything."""
        self.note("trees", ".")

    @contextmanager
    def within(self, span: Span) -> Iterator[None]:
        self.open(span)
        try:
            yield
        finally:
            self.close(span)

    def open(self, span: Span, frame: FrameType | None = None) -> None:
        if self._is_child:
            return
        with self._lock:
            self._credit_lines()
            if self._has_run:
                self._settle()
            self._stack.append(_Open(span, frame))

    def close(self, span: Span) -> None:
        if self._is_child:
            return
        with self._lock:
            self._settle()
            spans = [entry.span for entry in self._stack]
            if span in spans:
                at = spans.index(span)
                self._stack[at:] = [entry for entry in self._stack[at + 1 :] if not isinstance(entry.span, Extent)]
            self.memory.left_open = self._open_extents()

    def take_test(self, span: Span) -> dict[str, object]:
        """Send all that a finished test may lean on, and return its own trace."""
        with self._lock:
            trace = span.take()
            self._unsent.pop(span, None)
            if self.memory.keeps_work_of(span):
                self.log.send(shared=span.key, trace=trace)
            self.publish()
            return trace

    def publish(self) -> None:
        with self._lock:
            events: list[dict[str, object]] = []
            while self._unsent:
                span, _ = self._unsent.popitem()
                events.append({"shared": span.key, "trace": span.take()})
            self.log.send_all(events)

    def _credit_lines(self) -> None:
        span, drained = self.current, self.tracer.drain()
        if not drained:
            return
        for unit, lines in drained:
            span.ran(unit, lines)
            # A module's lines all belong to its import, however often that is interrupted.
            if not unit.is_module:
                self._silent[unit] = span if self._silent.get(unit, span) is span else None
                self._has_run = True
        for file in {unit.file for unit, _ in drained}:
            self.lean_on_import(file, span)
        self._unsent[span] = None

    def _rearm(self, credited: Span | None = None) -> None:
        """Notice all lines again, except those that the span to come has been credited with already."""
        for unit, span in list(self._silent.items()):
            if span is None or span is not credited:
                self._silent.pop(unit, None)
                self.tracer.rearm(unit)

    def _settle(self) -> None:
        """Credit what has happened since the stack last changed, other than by an extent."""
        self._credit_lines()
        span = self.task
        if self.tracer.recover():
            self.lose_sight()
        for key in self._family.recently_alive():
            self.note("leans", key, span)
        if self.is_plain:
            return
        self.memory.settle(span)
        self.memory.left_open = self._open_extents()
        self._rearm()
        self._has_run = False

    def _report(self, unit: Unit, line: int) -> None:
        with self._lock:
            first = unit not in self.session.units
            self.session.ran(unit, {line})
            if first:
                self.lean_on_import(unit.file)
                self.memory.credit_reads(self.session, [unit])
            self.share(self.session)
            self.publish()

    def unit_of(self, code: CodeType) -> Unit | None:
        place, file = self.places.of_code(code.co_filename)
        if place is Place.PROJECT and file.endswith(".py"):
            unit = Unit(code, file)
            self.lookups.prepare_for(unit)
            if unit.entry and not self._is_child and is_builder(code):
                self._builders.add(unit)
            unit.framed |= unit in self._builders or self.memory.extents.wants(unit)
            return unit
        if place in (Place.PROJECT, Place.OUTSIDE):
            # Without an outline, such code is followed as data.
            self.note("reads", file, self.session)
        return None

    def called(self, unit: Unit, frame: FrameType) -> bool:
        with self._lock:
            if unit.is_module:
                self._load(unit, frame)
                return True
            if self._is_child:
                return False
            if unit in self._builders:
                self._open_builder(unit, frame)
                return True
            return self.memory.extents.wants(unit) and self._open_extent(unit, frame)

    def _open_builder(self, unit: Unit, frame: FrameType) -> None:
        """Give its first call a span, so that later users of the value lean on that, and not on the whole test."""
        self._builders.remove(unit)
        span = self.new_span(self.unique("a value built by " + unit.code.co_name))
        self.note("leans", span.key)
        self.open(span, frame)

    def _load(self, unit: Unit, frame: FrameType) -> None:
        bytecode.distrust_if_fresh(unit.code.co_filename)
        self.note("exposed", unit.file, self.every_name)
        module = str(frame.f_globals.get("__name__"))
        self.packages.add(module.partition(".")[0])
        if self._stack[-1].frame is frame:
            return
        span = self.current if self._is_child else self.new_span("the import of " + unit.file)
        for rival in _rivals(unit.file, module):
            self.note("probes", rival, span)
        if self._is_child:
            return
        span.note("loaded", unit.file)
        self._imports[unit.file] = span.key
        self.note("leans", span.key)
        self.open(span, frame)
        package, _, name = module.rpartition(".")
        if package:
            # From now on it is an attribute of its package, which can be used without importing it.
            self.memory.keep((name,), span)

    def _open_extent(self, unit: Unit, frame: FrameType) -> bool:
        around, extent = self._open_extents(), self.memory.extents.of(unit)
        if extent.tail is None and extent not in around:
            self._credit_lines()
            taker = self.memory.extents.enter(extent, around)
            self._rearm(taker)
            self.note("leans", taker.key)
            self._stack.append(_Open(taker, frame if taker is extent else None))
        return extent.tail is None

    def _open_extents(self) -> list[Extent]:
        return [entry.span for entry in self._stack if isinstance(entry.span, Extent)]

    def returned(self, frame: FrameType) -> None:
        with self._lock:
            for entry in reversed(self._stack):
                if entry.frame is frame:
                    break
            else:
                return
            if isinstance(entry.span, Extent):
                # What is below leans on the extent, so nothing needs re-arming.
                self._credit_lines()
                self._stack.remove(entry)
                self.memory.extents.leave(entry.span)
            else:
                self.close(entry.span)
                if frame.f_code.co_name == "<module>":
                    self.memory.everywhere.add_scope(frame.f_globals)
                else:
                    # Its caller now holds the value, and may add to it without mentioning its name.
                    self.task.units |= entry.span.units
                    self._has_run = True


def _rivals(file: str, module: str) -> Iterator[str]:
    """Yield the files that would take the place of a module, or of a package above it that has no __init__.py."""
    stem = file.removesuffix(".py").removesuffix("/__init__")
    yield stem + "/__init__.py"
    for _ in range(module.count(".")):
        if stem := stem.rpartition("/")[0]:
            yield from (stem + "/__init__.py", stem + ".py")
