"""Looks after compiled files, which are kept out of the project and its environment."""

from __future__ import annotations

import importlib
import os
import sys
from contextlib import suppress
from os import F_OK, access, listdir, remove, stat
from time import time
from typing import Any

from .places import Place, Places

# Python compares times in whole seconds; some file systems keep only even ones.
_BLIND_SECONDS = 3


def reuse_installed(places: Places) -> None:
    """Go on using the bytecode that installed packages came with, which PYTHONPYCACHEPREFIX hides."""
    machinery: Any = importlib.import_module("importlib._bootstrap_external")
    diverted = machinery.cache_from_source

    def cache_from_source(path: Any, *args: Any, **options: Any) -> str:
        ours: str = diverted(path, *args, **options)
        if places.of_code(os.fspath(path))[0] in (Place.STANDARD, Place.LIBRARY, Place.RUNNER):
            theirs = os.path.join(os.path.dirname(path), "__pycache__", os.path.basename(ours))
            if access(theirs, F_OK) and stat(theirs).st_mtime >= stat(path).st_mtime - _BLIND_SECONDS:
                return theirs
        return ours

    machinery.cache_from_source = cache_from_source


def distrust_if_fresh(source: str) -> None:
    """Drop the bytecode of a file saved just now: another edit of the same size and second would not be noticed."""
    with suppress(OSError):
        if sys.pycache_prefix and stat(source).st_mtime > time() - _BLIND_SECONDS:
            folder, name = os.path.split(os.path.splitdrive(os.path.abspath(source))[1])
            folder = sys.pycache_prefix + folder
            for compiled in listdir(folder):
                if compiled.startswith(name.removesuffix("py")):
                    remove(os.path.join(folder, compiled))
