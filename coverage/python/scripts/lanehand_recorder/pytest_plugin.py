"""The pytest plugin, loaded with -p. It needs pytest 7 or later. PYTEST_DONT_REWRITE."""

from __future__ import annotations

import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from .heap import ANY_CODE, Heap
from .job import OWNER
from .spans import Span
from .start import running
from .suite import Failure, Outcome, Suite, Test

_Wrapper = Generator[None, Any, None]

# Options that would leave wanted tests unrun, wait for a person, displace the tracer or write into the project.
_OVERRIDES = {
    "continue_on_collection_errors": True,
    "maxfail": 0,
    "stepwise": False,
    "testmon": False,
    "looponfail": False,
    "usepdb": False,
    "trace": False,
    "cov_source": [],
    "xmlpath": None,
    "htmlpath": None,
    "color": "no",
}

if int(pytest.__version__.partition(".")[0]) < 7:
    sys.exit(f"Lanehand needs pytest 7 or later and found {pytest.__version__}. Upgrade pytest.")


def pytest_addoption(pluginmanager: pytest.PytestPluginManager) -> None:
    # This is the earliest hook, so the plugin is there when a conftest fails to load.
    suite = Suite(running())
    collection = Collection(suite)
    for plugin in (Session(suite), collection, Execution(suite, collection)):
        pluginmanager.register(plugin)


class Session:
    def __init__(self, suite: Suite) -> None:
        self._suite = suite

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> _Wrapper:
        _override(early_config.known_args_namespace)
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure":
            for file in self._suite.files:
                self._suite.broken(file, self._suite.failure(_cause(error), str(error), (file, 0)))
            self._suite.done()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> _Wrapper:
        _override(config.option)
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # Workers are runners in their own right, and report for themselves.
        del os.environ[OWNER]

    def pytest_internalerror(self, excrepr: object) -> None:
        self._suite.recorder.log.send(fatal=str(excrepr))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._suite.recorder.log.send(fatal=excinfo.exconly())

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        ran_through = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)
        if ran_through and not hasattr(session.config, "workerinput"):
            self._suite.done()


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
        self.tests: dict[pytest.Item, Test] = {}

    def leans_of(self, node: pytest.Item | pytest.Collector) -> list[Span]:
        return [self._spans[outer] for outer in node.listchain() if outer in self._spans]

    @pytest.hookimpl(tryfirst=True)
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        # pytest 7 finds a package through its __init__.py.
        is_package = collection_path.name == "__init__.py" and pytest.version_tuple < (8,)
        return None if collection_path in self._files or collection_path in self._folders or is_package else True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> _Wrapper:
        recorder = self._suite.recorder
        if isinstance(collector, pytest.File) and collector.path in self._files:
            span = self._suite.span_of_file(self._files[collector.path])
        else:
            span = recorder.new_span("the collection of " + (collector.nodeid or "."))
        self._spans[collector] = span
        with recorder.within(span):
            outcome = yield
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
                    error = _cause(excinfo.value) if excinfo else None
                    self._suite.broken(file, self._suite.failure(error, report.longreprtext, (file, 0)))
                    self._unlisted.add(file)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        owner = item.getparent(pytest.File) or item
        file = self._files.get(owner.path)
        if file is None:
            return
        origin, line, _ = item.reportinfo()
        line = line + 1 if line is not None and Path(origin) == owner.path else 0
        self.tests[item] = self._suite.test(file, item.nodeid.partition("::")[2] or item.name, line)
        if item.parent in self._spans:
            bases = getattr(getattr(item, "cls", None), "__mro__", ())
            origins = [getattr(sys.modules.get(base.__module__), "__file__", None) for base in bases]
            self._suite.note_origins(file, [str(origin), *origins], self._spans[item.parent])

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> _Wrapper:
        # What the project's own options and hooks deselect is no test of it.
        yield
        listing: dict[str, list[Test]] = {file: [] for file in self._suite.files}
        for item in items:
            if item in self.tests:
                listing[self.tests[item]["file"]].append(self.tests[item])
        for file, tests in listing.items():
            if file in self._skipped and not tests:
                self._suite.skip_file(file, self._skipped[file])
            elif tests or file not in self._unlisted:
                self._suite.listed(file, tests)
        items[:] = [item for item in items if item in self.tests and self._suite.wants(self.tests[item])]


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
    def pytest_runtest_protocol(self, item: pytest.Item) -> _Wrapper:
        suite = self._suite
        suite.recorder.memory.nearby = suite.heaps_of(getattr(item, "cls", None))
        with suite.running(self._collection.tests[item], self._collection.leans_of(item)) as self._outcome:
            self._item = item
            outcome = yield
            self._item = None
            self._errors.clear()
            if outcome.excinfo:
                self._outcome.fail(self._failure(item, outcome.excinfo[1], "", ""))

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> _Wrapper:
        self._lean_on_fixtures(getattr(item, "_request", None))
        yield

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: pytest.FixtureRequest) -> _Wrapper:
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
            heap.add(outcome.get_result(), [ANY_CODE])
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
        test = self._collection.tests[item]
        return self._suite.failure(error, output, (test["file"], test["line"]), message)


def _with_overridden(request: object) -> list[object]:
    used = getattr(request, "_fixture_defs", {})
    candidates = getattr(request, "_arg2fixturedefs", {})
    return [fixturedef for name in used for fixturedef in (used[name], *candidates.get(name, ()))]


def _override(options: object) -> None:
    vars(options).update({name: value for name, value in _OVERRIDES.items() if hasattr(options, name)})


def _cause(error: BaseException | None) -> BaseException | None:
    """Look through the errors in which pytest wraps a failed import."""
    while error is not None and error.__cause__ and type(error).__module__.startswith("_pytest"):
        error = error.__cause__
    return error
