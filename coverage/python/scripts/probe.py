"""Describes the interpreter that runs it. Any Python must be able to, if only to be told that it is too old."""

import json
import os
import site
import sys

_packages = list(site.getsitepackages())
if site.ENABLE_USER_SITE:
    _packages.append(site.getusersitepackages())

json.dump(
    {
        "executable": sys.executable,
        "version": list(sys.version_info[:3]),
        "packages": _packages,
        "pytest": any(os.path.isdir(os.path.join(folder, "_pytest")) for folder in sys.path),
    },
    sys.stdout,
)
