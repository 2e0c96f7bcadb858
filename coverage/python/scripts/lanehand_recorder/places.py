"""Tells the project's files from everything else."""

from __future__ import annotations

import enum
import sys
from types import FrameType

from .job import Job
from .system import __builtins__, os  # noqa: F401


class Place(enum.Enum):
    PROJECT = enum.auto()
    # The user's own, outside the checkout: a neighbouring repository, a data set.
    OUTSIDE = enum.auto()
    # Temporary and system files, and code compiled from a string.
    PASSING = enum.auto()
    STANDARD = enum.auto()
    LIBRARY = enum.auto()
    RUNNER = enum.auto()


INSTALLED = (Place.STANDARD, Place.LIBRARY, Place.RUNNER)

_RUNNERS = {"_pytest", "pytest", "pluggy", "iniconfig", "xdist", "execnet", "pytest_cov", "coverage"}
_SYSTEM = ("/proc", "/sys", "/dev", "/run", "/var", "/tmp", "/private/var", "/private/tmp", "/etc", "/usr", "/lib")


class Places:
    def __init__(self, job: Job) -> None:
        self._root = os.path.join(job.root, "")
        temporary = [os.environ.get(name, "") for name in ("TMPDIR", "TEMP", "TMP")]
        groups = {
            Place.PASSING: [*_SYSTEM, *temporary, job.scratch],
            Place.LIBRARY: [sys.prefix, sys.base_prefix, *(entry for entry in sys.path if entry.endswith("-packages"))],
            Place.STANDARD: [os.path.dirname(os.__file__)],
            Place.RUNNER: [os.path.dirname(os.path.dirname(__file__))],
            Place.PROJECT: [job.root],
        }
        places = {
            os.path.normcase(os.path.join(spelling, "")): place
            for place, folders in groups.items()
            for folder in filter(None, folders)
            for spelling in (folder, os.path.realpath(folder))
        }
        # The longest match decides, as a virtual environment is often inside the project.
        self._folders = sorted(places.items(), key=lambda item: -len(item[0]))
        self._code: dict[str, tuple[Place, str]] = {}

    def of_path(self, path: str) -> tuple[Place, str]:
        """Return where an absolute path lies, and its name in a trace."""
        probe = os.path.normcase(path) + os.sep
        for folder, place in self._folders:
            if probe.startswith(folder):
                if place is Place.PROJECT:
                    return place, path[len(self._root) :].replace(os.sep, "/") or "."
                if place is Place.LIBRARY and probe[len(folder) :].partition(os.sep)[0] in _RUNNERS:
                    return Place.RUNNER, path
                return place, path
        return Place.OUTSIDE, path

    def of_code(self, filename: str) -> tuple[Place, str]:
        """Like of_path, for the file name of a code object."""
        known = self._code.get(filename)
        if known is None:
            known = self._code[filename] = self._locate(filename)
        return known

    def _locate(self, filename: str) -> tuple[Place, str]:
        if filename.startswith("<frozen "):
            return Place.STANDARD, filename
        if filename.startswith("<"):
            return Place.PASSING, filename
        place, name = self.of_path(os.path.abspath(filename))
        if place in INSTALLED:
            # py.path reads files for whoever calls it, as pathlib does.
            return Place.STANDARD if os.path.dirname(name).endswith(os.path.join("_pytest", "_py")) else place, name
        # Code is also compiled under names that no file has.
        if not os.access(filename, os.F_OK):
            return Place.PASSING, filename
        return self.of_path(os.path.realpath(filename))

    def caller(self, frame: FrameType | None) -> Caller:
        """Find on whose behalf the standard library is working."""
        through: list[str] = []
        while frame is not None:
            place, _ = self.of_code(frame.f_code.co_filename)
            if place is not Place.STANDARD:
                return Caller(place, frame, through)
            through.append(str(frame.f_globals.get("__name__")))
            frame = frame.f_back
        return Caller(Place.STANDARD, None, through)


class Caller:
    """The nearest frame outside the standard library, and the standard modules that it went through."""

    def __init__(self, place: Place, frame: FrameType | None, through: list[str]) -> None:
        self.place = place
        self.frame = frame
        self.through = through

    def went_through(self, *modules: str) -> bool:
        return any(name.startswith(modules) for name in self.through)
