"""Runs Django's tests through the project's own runner: python -m lanehand_recorder.django_runner [OPTION...]."""

from __future__ import annotations

import importlib
import os
import runpy
import sys
import unittest
from typing import Any

from .start import running
from .suite import Suite
from .unittest_runner import collect
from .unittest_steps import Case, Steps


def main() -> None:
    """Run manage.py, which chooses the settings, and have it take Runner from here."""
    sys.argv = ["manage.py", "test", "--noinput", f"--testrunner={__package__}.django_runner.Runner", *sys.argv[1:]]
    runpy.run_path(os.path.abspath("manage.py"), run_name="__main__")


def __getattr__(name: str) -> type:
    if name != "Runner":
        raise AttributeError(name)
    own = _django("test.utils").get_runner(_django("conf").settings)
    return type(name, (_Recording, own), {})


def _django(module: str) -> Any:
    return importlib.import_module("django." + module)


class _Recording:
    """Replaces how a runner finds and runs tests, and leaves it the environment, the databases and the checks."""

    parallel: int
    reorder_by: tuple[type, ...]
    tags: set[str]
    exclude_tags: set[str]
    test_loader: unittest.TestLoader
    test_name_patterns: list[str] | None

    def build_suite(self, *_: object, **__: object) -> unittest.TestSuite:
        self.parallel = 1
        self.test_loader.testNamePatterns = self.test_name_patterns
        self._suite = suite = Suite(running())
        found = [case for file in suite.files for case in collect(suite, self.test_loader, file, self._is_tagged)]
        self._cases = sorted((case for case in found if suite.wants(case.test)), key=self._rank)
        if suite.lists_only:
            suite.done()
            sys.exit(0)
        return unittest.TestSuite(case.case for case in self._cases)

    def _is_tagged(self, case: unittest.TestCase) -> bool:
        return bool(list(_django("test.runner").filter_tests_by_tags([case], self.tags, self.exclude_tags)))

    def _rank(self, case: Case) -> int:
        """Tests that roll back come before those that empty the database."""
        ranks = (rank for rank, kind in enumerate(self.reorder_by) if isinstance(case.case, kind))
        return next(ranks, len(self.reorder_by))

    def run_suite(self, *_: object, **__: object) -> unittest.TestResult:
        # A template that stayed in Django's cache would be read by the first test alone.
        forget_templates = _django("template.autoreload").reset_loaders
        for case in self._cases:
            case.case.addCleanup(forget_templates)
        self._expose()
        Steps(self._suite).run(self._cases)
        self._expose()
        self._suite.done()
        return unittest.TestResult()

    def _expose(self) -> None:
        """Django reads settings, URL patterns, migrations and the like by names that no code of the project uses."""
        suite = self._suite
        tests = {os.path.join(suite.recorder.job.root, *file.split("/")) for file in suite.files}
        for module in list(sys.modules.values()):
            origin = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(origin, str) and origin not in tests:
                suite.note_origin("", origin, suite.recorder.session)


if __name__ == "__main__":
    main()
