"""Notices the names that are used where no outline can show it: computed ones, and those of code in a string."""

from __future__ import annotations

import builtins
from collections.abc import Callable
from functools import update_wrapper
from types import CodeType
from typing import TYPE_CHECKING, Any

from .objects import identity
from .spans import Unit
from .system import __builtins__, real  # noqa: F401

if TYPE_CHECKING:
    from .recorder import Recorder

_BY_NAME = ("getattr", "hasattr")
# Code that mentions one of these may use any name.
_REFLECTION = {*_BY_NAME, "*", "globals", "locals", "vars", "dir", "eval", "exec", "getmembers", "__dict__"}


class Lookups:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        self._pending = set(_BY_NAME)

    def prepare_for(self, unit: Unit) -> None:
        """Stand in for a built-in once the project is about to use it."""
        for name in self._pending & unit.names:
            self._pending.remove(name)
            vars(builtins)[name] = self._noting(vars(builtins)[name])

    def _noting(self, lookup: Callable[..., Any]) -> Callable[..., Any]:
        recorder = self._recorder

        def noting(target: object, name: str, /, *default: object) -> Any:
            if type(name) is str and name not in recorder.current.done:
                caller = real.frame().f_back
                if caller is not None and identity(caller.f_code) in recorder.tracer.units:
                    recorder.current.done.add(name)
                    recorder.note("names", "." + name)
            return lookup(target, name, *default)

        return disguise(noting, lookup)

    def note_string(self, code: CodeType) -> None:
        """Note what code that has no outline may use of the modules that it imports."""
        names = _names_in(code)
        if names.isdisjoint(_REFLECTION):
            for name in names:
                self._recorder.note("names", "." + name)
        else:
            self._recorder.note("leans", self._recorder.every_name.key)


def _names_in(code: CodeType) -> set[str]:
    names = set(code.co_names)
    for value in code.co_consts:
        if isinstance(value, CodeType):
            names |= _names_in(value)
        else:
            # An import lists its names in a tuple.
            names.update(word for word in (value if type(value) is tuple else [value]) if type(word) is str)
    return {name for name in names if name == "*" or name.isidentifier()}


def disguise(wrapper: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    """Pass wrapper off as import machinery, which warnings and tracebacks look through."""
    wrapper.__code__ = wrapper.__code__.replace(co_filename="<frozen importlib._bootstrap>")
    return update_wrapper(wrapper, original)
