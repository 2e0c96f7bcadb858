"""Looks after compiled files, which are kept out of the project and its environment."""

from __future__ import annotations

import importlib
import sys
from contextlib import suppress
from typing import Any

from .places import INSTALLED, Places
from .system import __builtins__, os, time  # noqa: F401

# Python compares times in whole seconds; some file systems keep only even ones.
_BLIND_SECONDS = 3


def reuse_installed(places: Places) -> None:
    """Go on using the bytecode that installed packages came with, which PYTHONPYCACHEPREFIX hides."""
    machinery: Any = importlib.import_module("importlib._bootstrap_external")
    diverted = machinery.cache_from_source

    optimized = f".opt-{sys.flags.optimize}" if sys.flags.optimize else ""
    ending = f"{sys.implementation.cache_tag}{optimized}.pyc"

    def cache_from_source(path: Any, *args: Any, **options: Any) -> Any:
        if type(path) is str and not args and not options and places.of_code(path)[0] in INSTALLED:
            folder, _, name = path.rpartition(os.sep)
            theirs = f"{folder}{os.sep}__pycache__{os.sep}{name.removesuffix('py')}{ending}"
            if os.access(theirs, os.F_OK):
                return theirs
        return diverted(path, *args, **options)

    machinery.cache_from_source = cache_from_source


def distrust_if_fresh(source: str) -> None:
    """Drop the bytecode of a file saved just now: another edit of the same size and second would not be noticed."""
    with suppress(OSError):
        if sys.pycache_prefix and os.stat(source).st_mtime > time.time() - _BLIND_SECONDS:
            folder, name = os.path.split(os.path.splitdrive(os.path.abspath(source))[1])
            folder = sys.pycache_prefix + folder
            for compiled in os.listdir(folder):
                if compiled.startswith(name.removesuffix("py")):
                    os.remove(os.path.join(folder, compiled))
