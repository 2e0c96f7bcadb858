"""What the Go side asked for, and the way back to it."""

from __future__ import annotations

from json import JSONEncoder, load
from typing import Any

from .system import __builtins__, os  # noqa: F401

JOB = "LANEHAND_PYTHON_JOB"
# Set in whatever a test starts, to the token of the runner above it.
OWNER = "LANEHAND_PYTHON_OWNER"

_APPEND = os.O_WRONLY | os.O_APPEND | os.O_CREAT | getattr(os, "O_BINARY", 0)
_encode = JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Job:
    """One run. Its folder holds job.json, and a file of events for each process."""

    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
            fields = load(file)
        self.folder = folder
        self.root: str = fields["root"]
        self.origin: str = fields["origin"]
        self.scratch: str = fields["scratch"]

    def request(self) -> dict[str, Any]:
        """Return what is to be run. That is empty while a spare waits."""
        try:
            with open(os.path.join(self.folder, "run.json"), encoding="utf-8") as file:
                return dict(load(file))
        except FileNotFoundError:
            return {}


class Log:
    """A file that is appended to without a buffer, so that a crash loses nothing."""

    def __init__(self, path: str) -> None:
        self._path = path
        self._open()

    def send(self, **event: object) -> None:
        self.send_all([event])

    def send_all(self, events: list[dict[str, object]]) -> None:
        lines = "".join([_encode(event) + "\n" for event in events]).encode()
        if lines and not self._is_open():
            self._open()
        while lines:
            lines = lines[os.write(self._fd, lines) :]

    def _open(self) -> None:
        self._fd = os.open(self._path, _APPEND, 0o600)
        self._inode = os.fstat(self._fd).st_ino

    def _is_open(self) -> bool:
        # A daemon closes every descriptor, and our number may then be one of its own files.
        try:
            return bool(os.fstat(self._fd).st_ino == self._inode)
        except OSError:
            return False
