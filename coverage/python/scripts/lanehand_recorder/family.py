"""Knows which of a runner's Python descendants are alive, and so may be working for the current test."""

from __future__ import annotations

import os
import sys
from json import loads
from os import kill, stat

from .job import Job, Log


class Family:
    def __init__(self, job: Job, owner: str) -> None:
        self._path = os.path.join(job.folder, owner + ".family")
        self._log = Log(self._path)
        self._read = 0
        self._alive: dict[str, int] = {}

    def join(self, key: str) -> None:
        """Tell the runner that this process records under key."""
        self._log.send(key=key, pid=os.getpid())

    def recently_alive(self) -> list[str]:
        """Return the keys of the processes that have been alive at any time since the last call."""
        if stat(self._path).st_size > self._read:
            with open(self._path, "rb") as file:
                file.seek(self._read)
                for line in file:
                    if line.endswith(b"\n"):
                        self._read += len(line)
                        member = loads(line)
                        self._alive[member["key"]] = member["pid"]
        keys = list(self._alive)
        self._alive = {key: pid for key, pid in self._alive.items() if _may_be_alive(pid)}
        return keys


def _may_be_alive(pid: int) -> bool:
    # Windows has no harmless signal to ask with.
    if sys.platform != "win32":
        try:
            kill(pid, 0)
        except OSError as error:
            return not isinstance(error, ProcessLookupError)
    return True
