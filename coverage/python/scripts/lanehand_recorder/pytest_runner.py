"""Does what `python -m pytest` does. As a spare, it loads pytest before the run is asked for."""

from __future__ import annotations

import importlib
import json
import os
import runpy
import sys

from .start import heed_request, running


def _preload() -> None:
    """Load what every run does. Plugins must wait, as pytest rewrites their assertions when it loads them."""
    importlib.import_module("pytest")
    for name in getattr(sys.modules["_pytest.config"], "default_plugins", ()):
        importlib.import_module("_pytest." + name)


def _loaded() -> list[str]:
    """List the files that have been read, and those that would be read in their place."""
    paths = [sys.executable, os.path.join(sys.prefix, "pyvenv.cfg")]
    paths += [file for module in list(sys.modules.values()) if (file := getattr(module, "__file__", None))]
    tops = {name.partition(".")[0] for name in sys.modules}
    for folder in map(os.path.abspath, sys.path):
        if folder.endswith("-packages") and os.path.isdir(folder):
            paths += [folder, *(os.path.join(folder, name) for name in os.listdir(folder) if name.endswith(".pth"))]
        elif not folder.startswith(os.path.dirname(os.__file__)):
            paths += [os.path.join(folder, top + ending) for top in tops for ending in (".py", "/__init__.py")]
    return paths


def main() -> None:
    folder = running().job.folder
    if os.path.exists(os.path.join(folder, "spare")):
        _preload()
        draft = os.path.join(folder, "loaded")
        with open(draft, "w", encoding="utf-8") as file:
            json.dump(_loaded(), file)
        os.rename(draft, draft + ".json")
        os.read(0, 1)
        importlib.invalidate_caches()
        heed_request()
    runpy.run_module("pytest", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main()
