"""The parts of the standard library that the recorder relies on, out of reach of tests that patch or fake them."""

from __future__ import annotations

import builtins
import gc as shared_gc
import os as shared_os
import sys
import time as shared_time
from types import FunctionType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

__all__ = ["__builtins__", "gc", "os", "real", "time"]

# The functions of a module that imports this find len, isinstance and the rest in it.
__builtins__ = dict(vars(builtins))  # type: ignore[assignment]


def _copy(module: ModuleType) -> Any:
    """Return a copy of a module whose functions call each other, and not what the module holds later."""
    # Tools such as pyfakefs and freezegun go through the variables of all modules, so this must not be one.
    copy = SimpleNamespace(**{**vars(module), "__builtins__": __builtins__})
    for name, value in vars(module).items():
        if isinstance(value, FunctionType) and value.__globals__ is vars(module):
            function = FunctionType(value.__code__, vars(copy), name, value.__defaults__, value.__closure__)
            function.__kwdefaults__ = value.__kwdefaults__
            setattr(copy, name, function)
    return copy


if TYPE_CHECKING:
    import gc
    import os
    import time
else:
    gc, os, time = _copy(shared_gc), _copy(shared_os), _copy(shared_time)
    os.path = _copy(shared_os.path)
    os.path.os = os

# The rest of sys is wanted as it is at the time.
real = SimpleNamespace(frame=sys._getframe, gettrace=sys.gettrace, settrace=sys.settrace)
