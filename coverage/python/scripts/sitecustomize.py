"""Starts the recorder in every Python below a test run, then yields to the sitecustomize that this one hides.

A test may start any Python, so this file keeps to syntax that all of them read.
"""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036
    import importlib.util

    import lanehand_recorder.start

    _here = os.path.dirname(__file__)
    sys.path[:] = [entry for entry in sys.path if entry != _here]
    lanehand_recorder.start.start()

    _ours = sys.modules.pop(__name__)
    if importlib.util.find_spec(__name__):
        __import__(__name__)
    else:
        sys.modules[__name__] = _ours
