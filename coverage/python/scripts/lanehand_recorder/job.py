"""What the Go side asked for, and the way back to it."""

from __future__ import annotations

import os
from json import dumps, load
from os import O_APPEND, O_CREAT, O_WRONLY, fstat, write
from os import open as open_fd

JOB = "LANEHAND_PYTHON_JOB"
# Set in whatever a test starts, to the token of the runner above it.
OWNER = "LANEHAND_PYTHON_OWNER"


class Job:
    """One run. Its folder holds job.json, and a file of events for each process."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
            fields = load(file)
        self.folder = folder
        self.root: str = fields["root"]
        self.origin: str = fields["origin"]
        self.scratch: str = fields["scratch"]


class Log:
    """A file that is appended to without a buffer, so that a crash loses nothing."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._open()

    def send(self, **event: object) -> None:
        line = dumps(event, separators=(",", ":")).encode() + b"\n"
        if not self._is_open():
            self._open()
        while line:
            line = line[write(self._fd, line) :]

    def _open(self) -> None:
        self._fd = open_fd(self._path, O_WRONLY | O_APPEND | O_CREAT | getattr(os, "O_BINARY", 0), 0o600)
        self._inode = fstat(self._fd).st_ino

    def _is_open(self) -> bool:
        # A daemon closes every descriptor, and our number may then be one of its own files.
        try:
            return fstat(self._fd).st_ino == self._inode
        except OSError:
            return False
