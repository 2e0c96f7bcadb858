"""The pytest plugin, loaded with -p. It needs pytest 7 or later. PYTEST_DONT_REWRITE."""

from __future__ import annotations

import os
import re

import pytest

from .job import OWNER
from .pytest_collection import Collection, Wrapper, cause
from .pytest_execution import Execution
from .start import running
from .suite import Suite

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
    # Nobody reads the terminal's output.
    "color": "no",
    "no_header": True,
    "no_summary": True,
}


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
    def pytest_load_initial_conftests(self, early_config: pytest.Config) -> Wrapper:
        _override(early_config.known_args_namespace)
        outcome = yield
        error = outcome.excinfo[1] if outcome.excinfo else None
        if type(error).__name__ == "ConftestImportFailure":
            for file in self._suite.files:
                self._suite.broken(file, self._suite.failure(cause(error), str(error), (file, 0)))
            self._suite.done()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Wrapper:
        _override(config.option)
        yield

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_setupnodes(self) -> None:
        # Workers are runners in their own right, and report for themselves.
        del os.environ[OWNER]
        recorder = self._suite.recorder
        recorder.note("contends", "all cores", recorder.session)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        # xdist reports under a worker's name that the workers disagree, and then runs nothing.
        if report.failed and re.fullmatch(r"gw\d+", report.nodeid):
            self._suite.recorder.log.send(fatal=report.longreprtext)

    def pytest_internalerror(self, excrepr: object) -> None:
        self._suite.recorder.log.send(fatal=str(excrepr))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._suite.recorder.log.send(fatal=excinfo.exconly())

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        ran_through = exitstatus in (
            pytest.ExitCode.OK,
            pytest.ExitCode.TESTS_FAILED,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        )
        if ran_through and not hasattr(session.config, "workerinput"):
            self._suite.done()


def _override(options: object) -> None:
    vars(options).update({name: value for name, value in _OVERRIDES.items() if hasattr(options, name)})
