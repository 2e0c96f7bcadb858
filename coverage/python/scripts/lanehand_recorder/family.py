"""Knows which of a runner's Python descendants are alive, and so may be working for the current test."""

from __future__ import annotations

import sys
from json import loads

from .job import Job, Log
from .system import __builtins__, os  # noqa: F401


class Family:
    def __init__(self, job: Job, owner: str) -> None:
        self._fd = os.open(_roll(job, owner), os.O_RDONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        self._unfinished = b""
        self._alive: dict[str, int] = {}

    def recently_alive(self) -> list[str]:
        """Return the keys of the processes that have been alive at any time since the last call."""
        while chunk := os.read(self._fd, 1 << 12):
            *lines, self._unfinished = (self._unfinished + chunk).split(b"\n")
            self._alive.update((member["key"], member["pid"]) for member in map(loads, lines))
        keys = list(self._alive)
        self._alive = {key: pid for key, pid in self._alive.items() if _may_be_alive(pid)}
        return keys


def join(job: Job, owner: str, key: str) -> None:
    """Tell the runner that this process records under key."""
    Log(_roll(job, owner)).send(key=key, pid=os.getpid())


def _roll(job: Job, owner: str) -> str:
    return os.path.join(job.folder, owner + ".family")


def _may_be_alive(pid: int) -> bool:
    # Windows has no harmless signal to ask with.
    if sys.platform != "win32":
        try:
            os.kill(pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True
