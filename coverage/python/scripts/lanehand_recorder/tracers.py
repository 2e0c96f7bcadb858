"""Notices which of the project's lines run."""

from __future__ import annotations

import abc
import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, Protocol

from .objects import identity
from .spans import Unit
from .system import __builtins__, real  # noqa: F401


class Listener(Protocol):
    def unit_of(self, code: CodeType) -> Unit | None:
        """Describe code that runs for the first time, unless it is not the project's."""

    def called(self, unit: Unit, frame: FrameType) -> bool:
        """Take the start of a framed unit, and return whether further starts are of interest."""

    def returned(self, frame: FrameType) -> None:
        """Take the end of a frame, which may be one that nobody asked about."""


class Tracer(abc.ABC):
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        # By identity, because equal code objects may come from different files. A unit keeps its code alive.
        self.units: dict[int, Unit] = {}
        self._touched: list[Unit] = []
        # If set, it is told of each line at once, and drain finds nothing.
        self.report: Callable[[Unit, int], None] | None = None

    @abc.abstractmethod
    def start(self) -> None: ...

    @abc.abstractmethod
    def stop(self) -> None: ...

    def abandon(self) -> None:
        """Stop, and let the code that is still to run do so at full speed."""
        self.stop()

    @abc.abstractmethod
    def rearm(self, unit: Unit) -> None:
        """Notice the unit's lines afresh, and heed whether it is framed."""

    def recover(self) -> bool:
        """Start again if something has displaced the tracer, and return whether it had."""
        return False

    def drain(self) -> list[tuple[Unit, set[int]]]:
        """Return what has run since the last call. It may not be noticed again until it is re-armed."""
        drained = []
        while self._touched:
            unit = self._touched.pop()
            lines, unit.lines = unit.lines, set()
            drained.append((unit, lines))
        return drained

    def _hit(self, unit: Unit, line: int) -> None:
        if self.report:
            self.report(unit, line)
        elif not unit.lines:
            self._touched.append(unit)
        unit.lines.add(line)


class Blind(Tracer):
    """For a plain run."""

    def start(self) -> None:
        """Notice nothing."""

    def stop(self) -> None:
        """Do nothing, as nothing was started."""

    def rearm(self, unit: Unit) -> None:
        """Do nothing, as there are no units."""


class SetTrace(Tracer):
    """For Python before 3.12, where every line that runs costs a call."""

    def start(self) -> None:
        self._foreign: set[str] = set()
        self._locals: dict[Unit, Callable[[FrameType, str, object], Any]] = {}
        self._global = self._on_call
        threading.settrace(self._global)
        real.settrace(self._global)

    def stop(self) -> None:
        real.settrace(None)

    def abandon(self) -> None:
        threading.settrace(None)  # type: ignore[arg-type,unused-ignore]
        self.stop()

    def rearm(self, unit: Unit) -> None:
        """Do nothing, as nothing is ever switched off."""

    def recover(self) -> bool:
        if real.gettrace() is self._global:
            return False
        real.settrace(self._global)
        return True

    def _on_call(self, frame: FrameType, _event: str, _arg: object) -> Any:
        code = frame.f_code
        if code.co_filename in self._foreign:
            return None
        unit = self.units.get(identity(code))
        if unit is None:
            unit = self._listener.unit_of(code)
            if unit is None:
                self._foreign.add(code.co_filename)
                return None
            self.units[identity(code)] = unit
            self._locals[unit] = self._local(unit)
        if unit.framed:
            self._listener.called(unit, frame)
        if not unit.lines:
            self._hit(unit, 0)
        return self._locals[unit]

    def _local(self, unit: Unit) -> Callable[[FrameType, str, object], Any]:
        def on_event(frame: FrameType, event: str, _arg: object) -> Any:
            if event == "line":
                if frame.f_lineno not in unit.lines:
                    self._hit(unit, frame.f_lineno)
            elif unit.framed and event == "return":
                self._listener.returned(frame)
            return on_event

        return on_event


if sys.version_info >= (3, 12):
    from sys import monitoring

    # The two ids that Python reserves for nobody. An event that is on for all code cannot be re-armed for one code
    # object, so one tool finds the project's code and the other follows it.
    _FINDER, _FOLLOWER = 3, 4
    _EVENTS = monitoring.events
    _LINES = _EVENTS.LINE | _EVENTS.PY_START

    class Monitoring(Tracer):
        """Each line reports once and switches itself off, until its unit is re-armed."""

        def start(self) -> None:
            for tool in (_FINDER, _FOLLOWER):
                monitoring.use_tool_id(tool, "lanehand")
            for tool, event, callback in self._callbacks():
                monitoring.register_callback(tool, event, callback)
            monitoring.set_events(_FINDER, _EVENTS.PY_START | _EVENTS.PY_UNWIND)

        def stop(self) -> None:
            for tool, event, _ in self._callbacks():
                monitoring.register_callback(tool, event, None)

        def abandon(self) -> None:
            monitoring.set_events(_FINDER, 0)
            self.stop()

        def rearm(self, unit: Unit) -> None:
            monitoring.set_local_events(_FOLLOWER, unit.code, 0)
            monitoring.set_local_events(_FOLLOWER, unit.code, _LINES | _EVENTS.PY_RETURN if unit.framed else _LINES)

        def _callbacks(self) -> list[tuple[int, int, Callable[..., object]]]:
            return [
                (_FINDER, _EVENTS.PY_START, self._on_first_start),
                (_FINDER, _EVENTS.PY_UNWIND, self._on_end),
                (_FOLLOWER, _EVENTS.PY_START, self._on_start),
                (_FOLLOWER, _EVENTS.LINE, self._on_line),
                (_FOLLOWER, _EVENTS.PY_RETURN, self._on_end),
            ]

        def _on_first_start(self, code: CodeType, _offset: int) -> object:
            unit = self._listener.unit_of(code)
            if unit is not None and self.units.setdefault(identity(code), unit) is unit:
                self.rearm(unit)
                if unit.framed:
                    self._listener.called(unit, real.frame(1))
                self._hit(unit, 0)
            return monitoring.DISABLE

        def _on_start(self, code: CodeType, _offset: int) -> object:
            unit = self.units[identity(code)]
            if unit.is_module:
                self.rearm(unit)
            wanted = unit.framed and self._listener.called(unit, real.frame(1))
            self._hit(unit, 0)
            return None if wanted else monitoring.DISABLE

        def _on_line(self, code: CodeType, line: int) -> object:
            unit = self.units[identity(code)]
            if unit.lines and not self.report:
                unit.lines.add(line)
            else:
                self._hit(unit, line)
            return monitoring.DISABLE

        def _on_end(self, code: CodeType, _offset: int, _value: object) -> None:
            unit = self.units.get(identity(code))
            if unit is not None and unit.framed:
                self._listener.returned(real.frame(1))

    Best = Monitoring
else:
    Best = SetTrace
