"""Runs unittest's tests: python -m lanehand_recorder.unittest_runner [-k PATTERN]."""

from __future__ import annotations

import argparse
import importlib
import os
import sys
import traceback
import unittest
import warnings
from collections.abc import Callable, Iterator
from typing import Any

from .start import running
from .suite import Suite
from .unittest_steps import Case, Steps


def main() -> None:
    parser = argparse.ArgumentParser(prog="unittest")
    parser.add_argument("-k", dest="patterns", action="append", type=lambda text: text if "*" in text else f"*{text}*")
    loader = unittest.TestLoader()
    loader.testNamePatterns = parser.parse_args().patterns
    suite = Suite(running())
    cases = [case for file in suite.files for case in collect(suite, loader, file) if suite.wants(case.test)]
    with warnings.catch_warnings():
        if not sys.warnoptions:
            warnings.simplefilter("default")
        Steps(suite).run(cases)
    suite.done()


def collect(
    suite: Suite, loader: unittest.TestLoader, file: str, keep: Callable[[unittest.TestCase], bool] | None = None
) -> list[Case]:
    span = suite.span_of_file(file)
    try:
        with suite.recorder.within(span):
            module = _import(os.path.join(suite.recorder.job.root, *file.split("/")))
            found = list(filter(keep, _flatten(loader.loadTestsFromModule(module, pattern="test*.py"))))
    except unittest.SkipTest:
        suite.skip_file(file, [span])
        return []
    except (Exception, SystemExit) as error:
        suite.broken(file, suite.failure(error, traceback.format_exc(), (file, 0)))
        return []
    cases = []
    for case in found:
        code = getattr(_unwrap(getattr(case, case._testMethodName, None)), "__code__", None)
        line = code.co_firstlineno if code and code.co_filename == module.__file__ else 0
        name = case.id().removeprefix(f"{type(case).__module__}.").replace(f"{type(case).__qualname__}.", "", 1)
        cases.append(Case(case, suite.test(file, f"{type(case).__qualname__}::{name}", line), span))
    for cls in {type(case) for case in found}:
        suite.note_bases(file, cls, span)
    suite.listed(file, [case.test for case in cases])
    return cases


def _import(path: str) -> Any:
    """Import a file as discovery would from the folder above its package."""
    folder, name = os.path.split(path.removesuffix(".py"))
    while os.path.isfile(os.path.join(folder, "__init__.py")) and folder != os.getcwd():
        folder, package = os.path.split(folder)
        name = f"{package}.{name}"
    if folder not in sys.path:
        sys.path.insert(0, folder)
    module = importlib.import_module(name)
    if not os.path.samefile(module.__file__ or ".", path):
        # Two folders that are no packages each have a file of this name.
        return importlib.import_module(os.path.relpath(path).removesuffix(".py").replace(os.sep, "."))
    return module


def _unwrap(function: object) -> object:
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    return function


def _flatten(tests: Any) -> Iterator[unittest.TestCase]:
    if isinstance(tests, unittest.BaseTestSuite):
        for test in tests:
            yield from _flatten(test)
    else:
        yield tests


if __name__ == "__main__":
    main()
