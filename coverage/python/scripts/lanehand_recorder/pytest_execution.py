"""Follows pytest's tests and fixtures as they run."""

from __future__ import annotations

from typing import Any

import pytest

from .heap import ANY_CODE, Heap
from .pytest_collection import TEST, Collection, Wrapper
from .spans import Span
from .suite import Failure, Outcome, Suite


class Execution:
    def __init__(self, suite: Suite, collection: Collection) -> None:
        self._suite = suite
        self._collection = collection
        self._item: pytest.Item | None = None
        self._outcome = Outcome()
        self._errors: dict[str, BaseException] = {}
        # The fixtures that outlive a test and are now set up.
        self._fixtures: dict[object, tuple[Span, Heap]] = {}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        suite = self._suite
        suite.recorder.memory.nearby = suite.heaps_of(getattr(item, "cls", None))
        suite.recorder.memory.parameters = list(getattr(getattr(item, "callspec", None), "params", {}).values())
        with suite.running(item.stash[TEST], self._collection.leans_of(item)) as self._outcome:
            self._item = item
            outcome = yield
            self._item = None
            self._errors.clear()
            if outcome.excinfo:
                self._outcome.fail(self._failure(item, outcome.excinfo[1], "", ""))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Wrapper:
        self._lean_on_fixtures(getattr(item, "_request", None))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> Wrapper:
        if fixturedef.scope == "function":
            yield
            return
        recorder = self._suite.recorder
        setup = recorder.new_span(recorder.unique("the fixture " + fixturedef.argname))
        teardown = recorder.new_span(recorder.unique("the end of the fixture " + fixturedef.argname))
        recorder.note("leans", setup.key)
        setup.note("leans", teardown.key)

        def begin_teardown() -> None:
            recorder.note("leans", teardown.key)
            recorder.open(teardown)

        def end_teardown() -> None:
            recorder.close(teardown)
            self._fixtures.pop(fixturedef, None)

        # Finalizers run last in, first out, so these two enclose the fixture's own.
        fixturedef.addfinalizer(end_teardown)
        with recorder.within(setup):
            outcome = yield
            self._lean_on_fixtures(request)
        fixturedef.addfinalizer(begin_teardown)
        heap = recorder.memory.new_heap()
        if outcome.excinfo is None:
            heap.add_root(ANY_CODE, outcome.get_result())
        self._fixtures[fixturedef] = setup, heap

    def _lean_on_fixtures(self, request: object) -> None:
        recorder = self._suite.recorder
        # Unlike fixturenames, this has those asked for at run time, and resolves overrides.
        for fixturedef in _with_overridden(request):
            if fixturedef in self._fixtures:
                span, heap = self._fixtures[fixturedef]
                recorder.note("leans", span.key)
                if heap not in recorder.memory.nearby:
                    recorder.memory.nearby.append(heap)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            self._errors[call.when] = call.excinfo.value

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._item is None:
            return
        if report.failed:
            printed = "".join(f"\n--- {title} ---\n{text}" for title, text in report.sections)
            message = getattr(getattr(report.longrepr, "reprcrash", None), "message", "")
            error = self._errors.pop(report.when, None)
            self._outcome.fail(self._failure(self._item, error, report.longreprtext + printed, message))
        elif report.skipped and not hasattr(report, "context"):
            # Only a subtest's report has a context.
            self._outcome.skipped = True

    def _failure(self, item: pytest.Item, error: BaseException | None, output: str, message: str) -> Failure:
        test = item.stash[TEST]
        return self._suite.failure(error, output, (test["file"], test["line"]), message)


def _with_overridden(request: object) -> list[object]:
    used = getattr(request, "_fixture_defs", {})
    candidates = getattr(request, "_arg2fixturedefs", {})
    return [fixturedef for name in used for fixturedef in (used[name], *candidates.get(name, ()))]
