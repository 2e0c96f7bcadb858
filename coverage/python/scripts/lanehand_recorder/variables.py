"""Notices the environment variables that tests read."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .places import Place
from .recorder import Recorder
from .system import __builtins__, os, real  # noqa: F401

# Stands for the set of names, which a listing of the environment depends on.
_ALL = "*"
# These go over the environment only to hand it on or to restore it.
_COURIERS = ("subprocess", "unittest.mock", "multiprocessing")


def watch_variables(recorder: Recorder) -> None:
    environ: Any = type(os.environ)
    real_get, real_iterate = environ.__getitem__, environ.__iter__

    def note(name: str) -> None:
        caller = recorder.places.caller(real.frame(1).f_back)
        if caller.place is not Place.RUNNER and not caller.went_through(*_COURIERS):
            # A library reads its variables once, for all tests.
            recorder.note("variables", name, recorder.session if caller.place is Place.LIBRARY else None)

    def get(self: object, key: Any) -> Any:
        if isinstance(key, (str, bytes)) and key != "PYTEST_CURRENT_TEST":
            note(os.fsdecode(key))
        return real_get(self, key)

    def iterate(self: object) -> Iterator[Any]:
        note(_ALL)
        return iter(real_iterate(self))

    environ.__getitem__, environ.__iter__ = get, iterate


def note_whole_environment(recorder: Recorder) -> None:
    """Make the current span depend on every variable."""
    for name in (_ALL, *os.environ):
        recorder.note("variables", name)
