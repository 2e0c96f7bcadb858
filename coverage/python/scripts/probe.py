"""Describes the interpreter that runs it. Any Python 3 must be able to, if only to be told that it is too old."""

import glob
import json
import os
import re
import site
import sys

_packages = list(site.getsitepackages())
if site.ENABLE_USER_SITE:
    _packages.append(site.getusersitepackages())


def _read(path: str) -> str:
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return file.read().decode("latin-1")


def _has_collector(folder: str) -> bool:
    """Return whether a pytest plugin in a folder of packages collects files of its own."""
    for points in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "entry_points.txt")):
        plugins = _read(points).partition("[pytest11]")[2].partition("\n[")[0]
        for module in re.findall(r"=\s*([\w.]+)", plugins):
            stem = os.path.join(folder, *module.split("."))
            if "pytest_collect_file" in _read(stem + ".py") + _read(os.path.join(stem, "__init__.py")):
                return True
    return False


json.dump(
    {
        "executable": sys.executable,
        "version": list(sys.version_info[:3]),
        "packages": _packages,
        "pytest": any(os.path.isdir(os.path.join(folder, "_pytest")) for folder in sys.path),
        "collects": any(map(_has_collector, _packages)),
    },
    sys.stdout,
)
