"""Notices the environment variables that tests read."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from .places import Place
from .recorder import Recorder

# Stands for the set of names, which a listing of the environment depends on.
_ALL = "*"
# These differ between one terminal, editor or run and the next, so copying them along counts as no use of them.
_NOISE = re.compile(
    r"(_|PWD|OLDPWD|SHLVL|COLUMNS|LINES|COLORTERM|WINDOWID|DISPLAY)$"
    r"|TERM|TMUX|SSH_|XDG_SESSION|VSCODE_|ELECTRON_|NVIM|LANEHAND_|PYTEST_(CURRENT|XDIST|VERSION)"
)
# These go over the environment only to hand it on or to restore it.
_COURIERS = ("subprocess", "unittest.mock", "multiprocessing")


def watch_variables(recorder: Recorder) -> None:
    environ: Any = type(os.environ)
    real_get, real_iterate = environ.__getitem__, environ.__iter__
    # A listing goes on to fetch each name once.
    listed_noise: set[str] = set()

    def note(name: str) -> None:
        frame = sys._getframe(1).f_back
        caller = recorder.places.caller(frame)
        if caller.place is Place.RUNNER or caller.went_through(*_COURIERS):
            return
        if caller.place is Place.LIBRARY:
            # A library reads its variables once, for all tests.
            recorder.note("variables", name, recorder.session)
        else:
            recorder.note("variables", name)

    def get(self: object, key: Any) -> Any:
        if isinstance(key, (str, bytes)):
            name = os.fsdecode(key)
            if name in listed_noise:
                listed_noise.discard(name)
            else:
                note(name)
        return real_get(self, key)

    def iterate(self: object) -> Iterator[Any]:
        note(_ALL)
        keys = list(real_iterate(self))
        listed_noise.update(filter(_NOISE.match, map(os.fsdecode, keys)))
        return iter(keys)

    environ.__getitem__, environ.__iter__ = get, iterate


def note_whole_environment(recorder: Recorder) -> None:
    """Make the current span depend on every variable."""
    for name in (_ALL, *os.environ):
        if not _NOISE.match(name):
            recorder.note("variables", name)
