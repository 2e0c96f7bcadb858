"""Judges each program that a test starts: a Python like ours records itself, and any other may use anything."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from .job import JOB
from .recorder import Recorder
from .system import __builtins__, os, real  # noqa: F401
from .variables import note_whole_environment

_SCRIPTS = os.path.dirname(os.path.dirname(__file__))
_PYTHON = os.path.realpath(sys.executable)
# Options under which Python does not load sitecustomize from PYTHONPATH.
_ISOLATING = re.compile(r"-[bBdiOPqRsuvx]*[EIS]")
# These run system tools to learn about the machine.
_SURVEYORS = ("platform", "ctypes.util", "uuid")

_Environment = Mapping[Any, Any]


class Spawns:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder

    def install(self) -> None:
        on = self._recorder.on_audit
        on(lambda program, argv, cwd, env: self._judge(program, argv, env, cwd), "subprocess.Popen")
        on(lambda program, argv, env: self._judge(program, argv, env, None), "os.posix_spawn", "os.exec")
        on(lambda _mode, program, argv, env: self._judge(program, argv, env, None), "os.spawn")
        on(lambda command: self._judge("sh", ["sh", command], None, None), "os.system")

    def _judge(self, program: Any, argv: Any, env: _Environment | None, cwd: Any) -> None:
        recorder = self._recorder
        # Arguments that make no sense are for the call itself to refuse.
        with suppress(TypeError, ValueError, IndexError):
            if _records_itself(program, argv, os.environ if env is None else env, cwd):
                return
        # Above this frame are a lambda and the audit hook.
        if not recorder.places.caller(real.frame(2).f_back).went_through(*_SURVEYORS):
            recorder.lose_sight()
            note_whole_environment(recorder)


def _records_itself(program: Any, argv: Any, env: _Environment, cwd: Any) -> bool:
    settings = {os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}
    if JOB not in settings or _SCRIPTS not in settings.get("PYTHONPATH", "").split(os.pathsep):
        return False
    # On Windows the command line is already one string.
    words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', argv)] if isinstance(argv, str) else list(argv)
    path = _find(os.fsdecode(program or words[0]), settings, cwd)
    options = list(map(os.fsdecode, words[1:]))
    if not _is_our_python(path):
        interpreter, *options = _shebang(path) or [""]
        if interpreter.endswith("/env") and options:
            interpreter = options.pop(0)
        if not _is_our_python(_find(interpreter, settings, cwd)):
            return False
    return not any(map(_ISOLATING.match, options))


def _find(program: str, settings: Mapping[str, str], cwd: Any) -> str:
    if os.path.dirname(program):
        return os.path.join(os.fsdecode(cwd or ""), program)
    candidates = (os.path.join(folder, program) for folder in settings.get("PATH", "").split(os.pathsep))
    return next((path for path in candidates if os.access(path, os.X_OK)), "")


def _is_our_python(path: str) -> bool:
    return os.path.realpath(path) == _PYTHON


def _shebang(path: str) -> list[str]:
    with suppress(OSError):
        fd = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
        try:
            line = os.read(fd, 512).partition(b"\n")[0]
        finally:
            os.close(fd)
        if line.startswith(b"#!"):
            return os.fsdecode(line[2:]).split()
    return []
