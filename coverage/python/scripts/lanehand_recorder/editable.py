"""Makes a worktree import its own code, when the environment has the main checkout installed as editable."""

from __future__ import annotations

import os
import sys

from .job import Job


def redirect(job: Job) -> None:
    if not job.origin or job.origin == job.root:
        return
    origin = os.path.join(job.origin, "")
    staying = tuple(os.path.join(os.path.realpath(folder), "") for folder in (job.root, sys.prefix, sys.base_prefix))

    def moved(path: str) -> str:
        real = os.path.join(os.path.realpath(path), "")
        if not real.startswith(origin) or real.startswith(tuple(kept for kept in staying if kept.startswith(origin))):
            return path
        return os.path.normpath(os.path.join(job.root, real[len(origin) :]))

    sys.path[:] = map(moved, sys.path)
    for name, module in sys.modules.items():
        # The finder that setuptools writes for each project.
        if name.startswith("__editable__") and hasattr(module, "MAPPING"):
            module.MAPPING.update({package: moved(path) for package, path in module.MAPPING.items()})
            for paths in getattr(module, "NAMESPACES", {}).values():
                paths[:] = map(moved, paths)
    for finder in sys.meta_path:
        # The finder of Hatch and PDM.
        redirections = getattr(finder, "_redirections", {})
        redirections.update({package: moved(path) for package, path in redirections.items()})
