"""Notices the environment variables that tests read, and those that one leaves for another."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .places import Caller, Place
from .recorder import Recorder
from .system import __builtins__, os, real  # noqa: F401

# Stands for the set of names, which a listing of the environment depends on.
_ALL = "*"
# These go over the environment only to hand it on or to restore it.
_COURIERS = ("subprocess", "unittest.mock", "multiprocessing")


def watch_variables(recorder: Recorder) -> None:
    environ: Any = type(os.environ)
    real_get, real_set, real_iterate = environ.__getitem__, environ.__setitem__, environ.__iter__
    initial = dict(os.environ)
    # For each variable that the tests have given a value, the key of the work that did.
    setters: dict[str, str] = {}

    def is_of_tests(caller: Caller) -> bool:
        return caller.place is not Place.RUNNER and not caller.went_through(*_COURIERS)

    def note(name: str) -> None:
        caller = recorder.places.caller(real.frame(1).f_back)
        if is_of_tests(caller):
            # A library reads its variables once, for all tests.
            recorder.note("variables", name, recorder.session if caller.place is Place.LIBRARY else None)

    def get(self: object, key: Any) -> Any:
        if not isinstance(key, (str, bytes)) or key == "PYTEST_CURRENT_TEST":
            return real_get(self, key)
        name = os.fsdecode(key)
        note(name)
        value = real_get(self, key)
        if name in setters:
            recorder.note("leans", setters[name])
        return value

    def put(self: object, key: Any, value: Any) -> None:
        real_set(self, key, value)
        name = os.fsdecode(key)
        setters.pop(name, None)
        if os.fsdecode(value) != initial.get(name) and is_of_tests(recorder.places.caller(real.frame().f_back)):
            setters[name] = recorder.memory.key_to_lean_on(recorder.task)

    def iterate(self: object) -> Iterator[Any]:
        note(_ALL)
        return iter(real_iterate(self))

    environ.__getitem__, environ.__setitem__, environ.__iter__ = get, put, iterate


def note_whole_environment(recorder: Recorder) -> None:
    """Make the current span depend on every variable."""
    for name in (_ALL, *os.environ):
        recorder.note("variables", name)
