"""Tells the functions that build a value on their first call and keep it, as one does for a lazy singleton."""

from __future__ import annotations

import dis
from types import CodeType

from .system import __builtins__  # noqa: F401

_STORES = {"STORE_GLOBAL": "LOAD_GLOBAL", "STORE_ATTR": "LOAD_ATTR"}
_STORE_CODES = {dis.opmap[name] for name in _STORES}
# As in inspect: a function that takes any arguments, or whose frame can be suspended.
_UNFIT = 0x04 | 0x08 | 0x20 | 0x80 | 0x200
# How many instructions after a load may be the jump on its value.
_REACH = 4


def is_builder(code: CodeType) -> bool:
    """Return whether a function tests a variable and then sets it. One with arguments may keep its caller's work."""
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    if parameters not in ((), ("self",), ("cls",)) or code.co_flags & _UNFIT or code.co_name.startswith("test"):
        return False
    if _STORE_CODES.isdisjoint(code.co_code[::2]):
        return False
    steps = list(dis.get_instructions(code))
    stored = {(_STORES[step.opname], step.argval) for step in steps if step.opname in _STORES}
    return any(
        step.opname.startswith("LOAD_")
        and type(step.argval) is str
        and (step.opname, step.argval) in stored
        and any("JUMP" in later.opname for later in steps[at + 1 : at + 1 + _REACH])
        for at, step in enumerate(steps)
    )
