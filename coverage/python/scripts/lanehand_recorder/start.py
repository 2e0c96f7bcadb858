"""Sets the recorder up, before any of the project's code has run."""

from __future__ import annotations

import atexit
import os

from . import bytecode, editable
from .children import Spawns
from .contention import Contention
from .files import Files
from .imports import Imports
from .job import JOB, OWNER, Job
from .recorder import Recorder
from .variables import watch_variables

_recorders: list[Recorder] = []
_imports: list[Imports] = []


def start() -> None:
    """Record this process: test by test if it is a runner, and as a whole if a test started it."""
    folder = os.environ.get(JOB)
    if not folder or not os.path.isdir(folder):
        return
    job = Job(folder)
    editable.redirect(job)
    recorder = Recorder(job)
    _recorders.append(recorder)
    if OWNER in os.environ:
        recorder.become_child(os.environ[OWNER])
    else:
        os.environ[OWNER] = recorder.owner
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: recorder.become_child(recorder.owner))

    bytecode.reuse_installed(recorder.places)
    contention = Contention(recorder)
    contention.install()
    _imports.append(Imports(recorder, contention))
    _imports[0].install()
    Files(recorder, contention).install()
    Spawns(recorder).install()
    watch_variables(recorder)
    recorder.start()
    atexit.register(recorder.stop)
    heed_request()


def heed_request() -> None:
    """Stop following lines if a plain run is asked for. None of the project's code may have run yet."""
    recorder = running()
    if recorder.job.request().get("plain"):
        recorder.go_plain()
        _imports[0].go_plain()


def running() -> Recorder:
    """Return this process's recorder."""
    if not _recorders:
        raise RuntimeError("Lanehand's recorder did not start: the interpreter must not be run with -E, -I or -S")
    return _recorders[0]
