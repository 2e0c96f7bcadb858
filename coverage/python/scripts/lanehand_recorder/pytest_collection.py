"""Follows pytest's collection, and narrows it to the tests that were asked for."""

from __future__ import annotations

import os
from collections.abc import Generator
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from .spans import Span
from .suite import Suite, Test

if int(pytest.__version__.partition(".")[0]) < 7:
    raise SystemExit(f"Lanehand needs pytest 7 or later and found {pytest.__version__}. Upgrade pytest.")

Wrapper = Generator[None, Any, None]

TEST = pytest.StashKey[Test]()


class Collection:
    """Collects as a bare `pytest` does, but passes over the files that nobody asked for."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        root = Path(suite.recorder.job.root)
        self._files = {root / file: file for file in suite.files}
        self._folders = {folder for path in self._files for folder in path.parents}
        self._unlisted: set[str] = set()
        self._skipped: dict[str, list[Span]] = {}
        self._spans: dict[object, Span] = {}

    def leans_of(self, node: pytest.Item | pytest.Collector) -> list[Span]:
        return [self._spans[outer] for outer in node.listchain() if outer in self._spans]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # pytest 7 finds a package through its __init__.py.
        is_package = collection_path.name == "__init__.py" and pytest.version_tuple < (8,)
        return None if collection_path in self._files or collection_path in self._folders or is_package else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        recorder = self._suite.recorder
        if isinstance(collector, pytest.File) and collector.path in self._files:
            span = self._suite.span_of_file(self._files[collector.path])
        else:
            span = recorder.new_span("the collection of " + (collector.nodeid or "."))
        self._spans[collector] = span
        with recorder.within(span):
            outcome = yield
        if isinstance(collector, pytest.Class) and collector.path in self._files:
            self._suite.note_bases(self._files[collector.path], collector.obj, span)
        if outcome.excinfo is None and not outcome.get_result().passed:
            self._report_trouble(collector, outcome.get_result())

    def _report_trouble(self, collector: pytest.Collector, report: pytest.CollectReport) -> None:
        if report.skipped and isinstance(collector, pytest.Class):
            return
        excinfo = getattr(getattr(report, "call", None), "excinfo", None)
        for path, file in self._files.items():
            if path == collector.path or collector.path in path.parents:
                if report.skipped:
                    self._skipped[file] = self.leans_of(collector)
                else:
                    error = cause(excinfo.value) if excinfo else None
                    self._suite.broken(file, self._suite.failure(error, report.longreprtext, (file, 0)))
                    self._unlisted.add(file)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        owner = next((node for node in item.listchain() if isinstance(node, pytest.File)), item)
        file = self._files.get(owner.path)
        if file is None:
            return
        origin, line, _ = item.location
        is_own = origin.replace(os.sep, "/") == owner.nodeid
        line = line + 1 if line is not None and is_own else 0
        item.stash[TEST] = self._suite.test(file, item.nodeid.partition("::")[2] or item.name, line)
        if not is_own and item.parent in self._spans:
            self._suite.note_origin(file, os.path.join(item.config.rootpath, origin), self._spans[item.parent])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        # What the project's own options and hooks deselect is no test of it.
        yield
        listing: dict[str, list[Test]] = {file: [] for file in self._suite.files}
        items[:] = [item for item in items if TEST in item.stash]
        for item in items:
            listing[item.stash[TEST]["file"]].append(item.stash[TEST])
        for file, tests in listing.items():
            if file in self._skipped and not tests:
                self._suite.skip_file(file, self._skipped[file])
            elif tests or file not in self._unlisted:
                self._suite.listed(file, tests)
        items[:] = [item for item in items if self._suite.wants(item.stash[TEST])]
        # The likeliest failures come first, unless a plugin or a fixture has had files take turns.
        files = [file for file, _ in groupby(item.stash[TEST]["file"] for item in items)]
        if files == sorted(set(files)) and self._suite.files != sorted(self._suite.files):
            place = {file: at for at, file in enumerate(self._suite.files)}
            items.sort(key=lambda item: place[item.stash[TEST]["file"]])


def cause(error: BaseException | None) -> BaseException | None:
    """Look through the errors in which pytest wraps a failed import."""
    while error is not None and error.__cause__ and type(error).__module__.startswith("_pytest"):
        error = error.__cause__
    # For two modules of one name, pytest's report says more than its error does.
    return None if type(error).__name__ == "ImportPathMismatchError" else error
