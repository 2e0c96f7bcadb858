"""Runs unittest's cases, with each set-up and tear-down in a span of its own."""

from __future__ import annotations

import unittest
from collections.abc import Callable
from itertools import groupby
from typing import Any, NamedTuple

from .spans import Span
from .suite import Outcome, Suite, Test


class Case(NamedTuple):
    case: unittest.TestCase
    test: Test
    collection: Span


class Steps:
    """Takes the steps of TestSuite.run one by one, through its own methods."""

    def __init__(self, suite: Suite) -> None:
        self._suite = suite
        self._recorder = suite.recorder
        self._steps: Any = unittest.TestSuite()
        self._result: Any = _Result(suite)

    def run(self, cases: list[Case]) -> None:
        for module, in_module in groupby(cases, lambda case: type(case.case).__module__):
            self._run_module(module, list(in_module))

    def _run_module(self, module: str, cases: list[Case]) -> None:
        result = self._result
        spans = setup, teardown = self._spans(module)
        result._previousTestClass = None
        outcome = self._step(setup, cases[0], lambda: self._steps._handleModuleFixture(cases[0].case, result))
        if result._moduleSetUpFailed:
            self._pass_on(outcome, cases, [setup])
            return
        for cls, in_class in groupby(cases, lambda case: type(case.case)):
            self._run_class(cls, list(in_class), list(spans))
        self._tear_down(teardown, cases[-1], lambda: self._steps._handleModuleTearDown(result))

    def _run_class(self, cls: type, cases: list[Case], leans: list[Span]) -> None:
        result = self._result
        self._recorder.memory.nearby = self._suite.heaps_of(cls)
        setup, teardown = self._spans(cls.__qualname__)
        leans = [*leans, setup, teardown]
        outcome = self._step(setup, cases[0], lambda: self._steps._handleClassSetUp(cases[0].case, result))
        result._previousTestClass = cls
        if getattr(cls, "_classSetupFailed", False):
            self._pass_on(outcome, cases, leans)
            return
        for case in cases:
            with self._suite.running(case.test, [case.collection, *leans]) as result.outcome:
                result.test = case.test
                case.case(result)
        self._tear_down(teardown, cases[-1], lambda: self._steps._tearDownPreviousClass(None, result))

    def _spans(self, owner: str) -> tuple[Span, Span]:
        new, unique = self._recorder.new_span, self._recorder.unique
        return new(unique("the set-up of " + owner)), new(unique("the tear-down of " + owner))

    def _step(self, span: Span, near: Case, step: Callable[[], None]) -> Outcome:
        outcome = Outcome()
        self._result.outcome, self._result.test = outcome, near.test
        with self._recorder.within(span):
            step()
        return outcome

    def _tear_down(self, span: Span, last: Case, step: Callable[[], None]) -> None:
        failure = self._step(span, last, step).failure
        if failure:
            self._suite.broken(last.test["file"], failure)

    def _pass_on(self, cause: Outcome, cases: list[Case], leans: list[Span]) -> None:
        """Give the tests that cannot run the outcome of the set-up that failed or skipped."""
        for case in cases:
            with self._suite.running(case.test, [case.collection, *leans]) as outcome:
                outcome.skipped, outcome.failure = cause.skipped, cause.failure


class _Result(unittest.TestResult):
    """Writes whatever unittest reports to the current outcome."""

    outcome: Outcome
    test: Test

    def __init__(self, suite: Suite) -> None:
        super().__init__()
        self._suite = suite
        self.buffer = True

    def addError(self, test: Any, err: Any) -> None:
        super().addError(test, err)
        self._fail(err[1], self.errors.pop()[1])

    def addFailure(self, test: Any, err: Any) -> None:
        super().addFailure(test, err)
        self._fail(err[1], self.failures.pop()[1])

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        super().addSubTest(test, subtest, err)
        if err is not None:
            self._fail(err[1], f"{subtest}\n{(self.failures or self.errors).pop()[1]}")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self._fail(None, "The test passed, but is marked as an expected failure.")

    def addSkip(self, test: Any, reason: str) -> None:
        # A subtest has the case that it is part of.
        self.outcome.skipped |= not hasattr(test, "test_case")

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.outcome.skipped = True

    def _fail(self, error: BaseException | None, output: str) -> None:
        self.outcome.fail(self._suite.failure(error, output, (self.test["file"], self.test["line"])))
