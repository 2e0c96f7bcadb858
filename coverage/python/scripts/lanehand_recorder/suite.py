"""What the pytest and unittest runners share: the targets, the names of tests, and their results."""

from __future__ import annotations

import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypedDict

from .heap import Heap
from .objects import class_namespace
from .places import Place
from .recorder import Recorder
from .spans import Span
from .system import time

# The one test of a file that skips itself on import.
WHOLE_FILE = "(module)"

_MESSAGE_LIMIT = 2_000
_OUTPUT_LIMIT = 32_000


class Test(TypedDict):
    file: str
    name: str
    line: int


class Failure(TypedDict):
    message: str
    file: str
    line: int
    output: str


class Outcome:
    """Filled in while a test runs."""

    def __init__(self) -> None:
        self.skipped = False
        self.failure: Failure | None = None

    def fail(self, failure: Failure) -> None:
        if self.failure is None:
            self.failure = failure
        else:
            self.failure["output"] = _cut(self.failure["output"] + "\n" + failure["output"], _OUTPUT_LIMIT)


class Suite:
    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        request = recorder.job.request()
        self.lists_only: bool = request["listsOnly"]
        self.files: list[str] = [target["File"] for target in request["targets"]]
        self._only = {target["File"]: set(target["Only"] or ()) for target in request["targets"]}
        self._except = {target["File"]: set(target["Except"] or ()) for target in request["targets"]}
        self._uses: Counter[tuple[str, str]] = Counter()
        self._class_heaps: dict[type, Heap] = {}

    def test(self, file: str, name: str, line: int) -> Test:
        """Name a test uniquely, and the same in every checkout."""
        name = name.replace(self.recorder.job.root, "<root>").encode(errors="backslashreplace").decode()
        self._uses[file, name] += 1
        uses = self._uses[file, name]
        return {"file": file, "name": name if uses == 1 else f"{name}#{uses}", "line": line}

    def wants(self, test: Test) -> bool:
        only = self._only.get(test["file"])
        if only is None or self.lists_only:
            return False
        if only and WHOLE_FILE not in only and test["name"] != WHOLE_FILE:
            return test["name"] in only
        return test["name"] not in self._except[test["file"]]

    def listed(self, file: str, tests: list[Test]) -> None:
        self.recorder.log.send(listed=file, tests=tests)

    def broken(self, file: str, failure: Failure) -> None:
        self.recorder.log.send(broken=file, failure=failure)

    def done(self) -> None:
        self.recorder.log.send(done=True)

    def skip_file(self, file: str, leans: Iterable[Span]) -> None:
        test = self.test(file, WHOLE_FILE, 0)
        self.listed(file, [test])
        if self.wants(test):
            with self.running(test, leans) as outcome:
                outcome.skipped = True

    @contextmanager
    def running(self, test: Test, leans: Iterable[Span]) -> Iterator[Outcome]:
        """Record one test, and report its outcome at the end."""
        recorder, outcome = self.recorder, Outcome()
        recorder.log.send(started=test)
        span = Span(recorder.unique("the test " + test["name"]))
        for shared in (recorder.session, *leans):
            span.note("leans", shared.key)
        began = time.perf_counter_ns()
        with recorder.within(span):
            self._depend_on_file(test["file"])
            yield outcome
        if _is_unseen_loan(test, span):
            recorder.note("exposed", test["file"], span)
        status = "failed" if outcome.failure else "skipped" if outcome.skipped else "passed"
        result = {**test, "status": status, "duration": time.perf_counter_ns() - began, "failure": outcome.failure}
        recorder.log.send(finished=result, trace=recorder.take_test(span))

    def _depend_on_file(self, file: str) -> None:
        self.recorder.note("loaded" if file.endswith(".py") else "reads", file)
        self.recorder.lean_on_import(file)

    def span_of_file(self, file: str) -> Span:
        """Return a span for collecting a file, which depends on what decides how the file is imported."""
        span = self.recorder.new_span("the collection of " + file)
        folder = file
        while folder:
            folder = folder.rpartition("/")[0]
            for name in ("conftest.py", "__init__.py"):
                span.note("probes", f"{folder}/{name}".lstrip("/"))
        return span

    def note_origin(self, file: str, origin: str, span: Span) -> None:
        """Note a file that lends tests to another. A test added there is a new test here too."""
        place, name = self.recorder.places.of_code(origin)
        if place is Place.PROJECT and name != file:
            self.recorder.note("exposed", name, span)

    def note_bases(self, file: str, cls: type, span: Span) -> None:
        for base in cls.__mro__:
            if origin := getattr(sys.modules.get(base.__module__), "__file__", None):
                self.note_origin(file, origin, span)

    def heaps_of(self, cls: type | None) -> list[Heap]:
        """Return the heaps of a test class and its bases."""
        heaps = []
        for base in cls.__mro__ if cls else ():
            if base not in self._class_heaps and base.__module__.partition(".")[0] not in ("builtins", "unittest"):
                self._class_heaps[base] = self.recorder.memory.new_heap()
                self._class_heaps[base].add_scope(class_namespace(base))
            if base in self._class_heaps:
                heaps.append(self._class_heaps[base])
        return heaps

    def failure(self, error: BaseException | None, output: str, place: tuple[str, int], message: str = "") -> Failure:
        """Describe a failure at the project's innermost frame, or else at place."""
        if error is not None:
            frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
            if isinstance(error, SyntaxError) and error.filename:
                frames.append((error.filename, error.lineno or 0))
                message = f"{type(error).__name__}: {error.msg}"
            for filename, line in frames:
                where, name = self.recorder.places.of_code(filename)
                if where is Place.PROJECT:
                    place = name, line
            message = message or "".join(traceback.format_exception_only(type(error), error))
        return {
            "message": _cut((message or output).strip(), _MESSAGE_LIMIT),
            "file": place[0],
            "line": place[1],
            "output": _cut(output, _OUTPUT_LIMIT),
        }


def _is_unseen_loan(test: Test, span: Span) -> bool:
    """Return whether a test comes from elsewhere and its function left no trace, so an override would go unnoticed."""
    if test["line"] or test["name"] == WHOLE_FILE or not test["file"].endswith(".py"):
        return False
    function = test["name"].partition("[")[0].rpartition("::")[2]
    return all(unit.code.co_name != function for unit in span.units)


def _cut(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[{len(text) - limit} characters left out]\n{text[-limit // 2 :]}"
