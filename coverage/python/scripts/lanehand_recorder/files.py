"""Notices the files and folders that tests read, look for and write."""

from __future__ import annotations

import os as shared_os
import sys
from collections.abc import Callable
from functools import update_wrapper
from stat import S_ISREG
from types import FrameType
from typing import Any

from .contention import Contention
from .places import Caller, Place
from .recorder import Recorder
from .spans import Fact
from .system import __builtins__, os, real  # noqa: F401

# These read sources only to run or to quote them.
_QUOTERS = ("warnings", "_py_warnings", "traceback", "doctest", "runpy")
_LOADERS = ("importlib._bootstrap", "_frozen_importlib", "zipimport", "importlib.metadata")
# Windows answers these without os.stat.
_QUESTIONS = ("lexists", "exists", "isfile", "isdir") if sys.platform == "win32" else ("lexists",)


class Files:
    def __init__(self, recorder: Recorder, contention: Contention) -> None:
        self._recorder = recorder
        self._contention = contention
        self._writers: dict[str, str] = {}

    def install(self) -> None:
        on = self._recorder.on_audit
        on(self._on_open, "open")
        on(self._on_list, "os.listdir", "os.scandir")
        on(self._on_read, "ctypes.dlopen")
        on(self._on_database, "sqlite3.connect")
        on(self._on_write, "os.mkdir", "os.remove", "os.rmdir")
        on(self._on_rename, "os.rename")

        # Asking about a path raises no audit event.
        stat = _Question(os.stat, self._asked)
        for supported in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
            if os.stat in supported:
                supported.add(stat)
        shared_os.stat = stat
        for name in _QUESTIONS:
            setattr(shared_os.path, name, _Question(getattr(shared_os.path, name), self._asked))

    def _on_open(self, path: object, _mode: object, flags: int) -> None:
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._touch("writes", path, real.frame(1).f_back)
        if not flags & (os.O_WRONLY | os.O_TRUNC):
            self._touch("reads", path, real.frame(1).f_back)

    def _on_read(self, path: object) -> None:
        self._touch("reads", path, real.frame(1).f_back)

    def _on_database(self, path: object) -> None:
        self._touch("reads", path, real.frame(1).f_back)
        self._touch("writes", path, real.frame(1).f_back)

    def _on_list(self, path: object) -> None:
        self._touch("reads", "." if path is None else path, real.frame(1).f_back)

    def _on_write(self, path: object, *_: object) -> None:
        self._touch("writes", path, real.frame(1).f_back)

    def _on_rename(self, source: object, target: object, *_: object) -> None:
        for path in (source, target):
            self._touch("writes", path, real.frame(1).f_back)

    def _asked(self, path: object, answer: object, frame: FrameType | None) -> None:
        if frame is not None and frame.f_globals.get("__name__") == "linecache":
            return
        # A file's size and time tell of its content.
        is_file = isinstance(answer, os.stat_result) and S_ISREG(answer.st_mode)
        is_question = frame is not None and frame.f_code.co_name in ("exists", "isfile", "isdir")
        self._touch("reads" if is_file and not is_question and not str(path).endswith(".py") else "probes", path, frame)

    def _touch(self, fact: Fact, path: Any, frame: FrameType | None) -> None:
        recorder = self._recorder
        try:
            spelled = os.fsdecode(path)
            place, name = recorder.places.of_path(os.path.abspath(spelled))
        except (TypeError, ValueError, OSError):
            # A descriptor, or a path that the call itself will refuse.
            return
        if place is Place.PASSING and (fact == "writes" or name in self._writers):
            self._follow_temporary(fact, name, frame)
        if place not in (Place.PROJECT, Place.OUTSIDE) or "__pycache__" in name or "\0" in name:
            return
        caller = recorder.places.caller(frame)
        if caller.place is Place.RUNNER or _is_incidental(caller, name, frame):
            return
        if place is Place.OUTSIDE and fact == "reads" and os.path.join(recorder.job.root, "").startswith(name):
            # The folders above a checkout differ from one checkout to the next.
            return
        recorder.note(fact, name)
        if fact == "reads" and place is Place.PROJECT:
            self._follow_library_cache(caller, name)

    def _follow_temporary(self, fact: Fact, name: str, frame: FrameType | None) -> None:
        """Make whoever finds a temporary file lean on the work that left it there."""
        recorder = self._recorder
        if name.startswith(("/dev/", recorder.job.folder)):
            return
        caller = recorder.places.caller(frame)
        if caller.place is Place.RUNNER:
            return
        if fact != "writes":
            recorder.note("leans", self._writers[name])
        elif not name.startswith(sys.pycache_prefix or os.devnull):
            self._writers[name] = recorder.memory.key_to_lean_on(recorder.task)
            if not caller.went_through("tempfile", *_LOADERS):
                self._contention.on_temporary_write(name)

    def _follow_library_cache(self, caller: Caller, name: str) -> None:
        """Credit a file to later users of the library function that read it, which may keep it: a template, say."""
        recorder = self._recorder
        if caller.place is not Place.LIBRARY and not caller.went_through("linecache", "gettext"):
            return
        entry = None
        frame: FrameType | None = real.frame()
        while frame is not None and recorder.places.of_code(frame.f_code.co_filename)[0] is not Place.PROJECT:
            entry, frame = frame, frame.f_back
        if frame is not None and entry is not None:
            kept = recorder.new_span(recorder.unique("a file kept by " + entry.f_code.co_name))
            kept.note("reads", name)
            # Calling a class or an object does not mention __init__ or __call__.
            by = frame if entry.f_code.co_name.startswith(("__", "<")) else entry
            recorder.memory.keep((by.f_code.co_name,), kept)


def _is_incidental(caller: Caller, name: str, frame: FrameType | None) -> bool:
    is_code = name.endswith((".py", ".pyc"))
    if caller.went_through(*_LOADERS):
        # pkgutil.get_data also reads through a loader.
        return is_code or frame is None or frame.f_code.co_name != "get_data"
    if frame is not None and frame.f_code.co_name.startswith("_rmtree"):
        # Its names are relative to a descriptor.
        return True
    # With no caller, it is the interpreter opening its script.
    return is_code and (caller.frame is None or caller.went_through(*_QUOTERS))


class _Question:
    """Stands in for a function that asks about a path. Like a built-in, it does not turn into a method."""

    def __init__(self, asker: Callable[..., Any], tell: Callable[[object, object, FrameType | None], None]) -> None:
        update_wrapper(self, asker)
        # Pickle finds it again by module and name.
        self.__module__ = "os" if asker is os.stat else "os.path"
        self._real = asker
        self._tell = tell

    def __call__(self, path: Any, *args: Any, **options: Any) -> Any:
        answer = None
        try:
            answer = self._real(path, *args, **options)
            return answer
        finally:
            if options.get("dir_fd") is None:
                self._tell(path, answer, real.frame().f_back)

    def __reduce__(self) -> str:
        return self._real.__name__
