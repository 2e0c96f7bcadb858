"""What a stretch of the run touched."""

from __future__ import annotations

from types import CodeType
from typing import Literal

from .system import __builtins__  # noqa: F401

# The lists of a trace. An exposed file is one of whose names any may have been used.
Fact = Literal["reads", "probes", "writes", "trees", "variables", "names", "leans", "contends", "loaded", "exposed"]

# The node of every outline that uses all the file's names.
_EVERY_NAME = 1
# As in inspect, which is slow to import.
_CO_OPTIMIZED = 1


class Unit:
    """One of the project's code objects."""

    __slots__ = ("code", "entry", "file", "framed", "is_module", "lines", "names")

    def __init__(self, code: CodeType, file: str) -> None:
        self.code = code
        self.file = file
        self.is_module = code.co_name == "<module>"
        is_function = code.co_flags & _CO_OPTIMIZED and not code.co_name.startswith("<")
        self.entry = code.co_firstlineno if is_function else 0
        # Whether the recorder is told of each call and its end.
        self.framed = self.is_module
        # The lines run since the tracer was last drained; 0 stands for the call itself.
        self.lines: set[int] = set()
        words = [value for value in code.co_consts if type(value) is str and value.isidentifier()]
        self.names = frozenset((code.co_name, name_of_code(code), *code.co_names, *words))


def name_of_code(code: CodeType) -> str:
    """Return a name that only this code mentions, give or take a namesake on the same line of another file."""
    return f"{code.co_name}:{code.co_firstlineno}"


class Span:
    """A test, an import, a fixture or a kept value, with the facts not yet sent."""

    def __init__(self, key: str) -> None:
        self.key = key
        self.units: set[Unit] = set()
        # The look-ups and imports that it has been credited with, which loops repeat.
        self.done: set[object] = set()
        self._lines: dict[Unit, set[int]] = {}
        self._known: set[tuple[Fact, str]] = set()
        self._fresh: list[tuple[Fact, str]] = []

    def ran(self, unit: Unit, lines: set[int]) -> None:
        self.units.add(unit)
        known = self._lines.setdefault(unit, lines)
        if known is not lines:
            known |= lines

    def note(self, fact: Fact, value: str) -> bool:
        """Add a fact, and return whether it is news."""
        if (fact, value) in self._known:
            return False
        self._known.add((fact, value))
        self._fresh.append((fact, value))
        return True

    def take(self) -> dict[str, object]:
        """Return what is new, in the form of coverage.Trace."""
        ran, self._lines = self._lines, {}
        fresh, self._fresh = self._fresh, []
        hits: dict[str, dict[str, list[int]]] = {}
        for unit, lines in ran.items():
            lines.discard(0)
            file = hits.setdefault(unit.file, {"lines": [], "entered": []})
            file["lines"] += lines
            if unit.entry:
                file["entered"].append(unit.entry)
        lists: dict[str, list[str]] = {}
        for fact, value in fresh:
            if fact == "loaded":
                hits.setdefault(value, {})
            elif fact == "exposed":
                hits.setdefault(value, {})["nodes"] = [_EVERY_NAME]
            else:
                lists.setdefault(fact, []).append(value)
        return {"hits": hits, **lists}
