"""Tries annotations out, to find the parts that may fail when their module is imported.

Only the standard library's types are real here. The project's own have stand-ins, so none of its code runs.
"""

from __future__ import annotations

import ast
import builtins
import operator
from collections.abc import Callable
from importlib import import_module
from typing import Any

# Importing these has no effects.
_STANDARD = {
    *("argparse", "ast", "collections", "collections.abc", "datetime", "decimal", "enum", "fractions"),
    *("io", "logging", "os", "pathlib", "queue", "re", "subprocess", "threading", "types", "typing", "uuid"),
}
# The value of a name that may not be bound at all, as under `if TYPE_CHECKING`.
UNSURE = object()


class SomeClass:
    """Stands for a class that is not standard. It has no members and takes no arguments, so asking for them fails."""


class Trial:
    """The evaluation of some annotations."""

    def __init__(self, values: dict[str, object]) -> None:
        self._values = values
        # What failed here, and what is no type expression and so was not tried.
        self.doubts: list[ast.expr] = []
        self.untried: list[ast.expr] = []

    def value_of(self, node: ast.expr) -> object:
        if isinstance(node, ast.Constant):
            return node.value
        if isinstance(node, ast.Name):
            value = self._values.get(node.id, getattr(builtins, node.id, UNSURE))
            return self._doubt(node) if value is UNSURE else value
        if isinstance(node, (ast.Tuple, ast.List)):
            items = [self.value_of(item) for item in node.elts]
            return tuple(items) if isinstance(node, ast.Tuple) else items
        if isinstance(node, ast.Attribute):
            return self._try(node, getattr, self.value_of(node.value), node.attr)
        if isinstance(node, ast.Subscript):
            return self._try(node, operator.getitem, self.value_of(node.value), self.value_of(node.slice))
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr):
            return self._try(node, operator.or_, self.value_of(node.left), self.value_of(node.right))
        self.untried.append(node)
        return SomeClass

    def _try(self, node: ast.expr, operation: Callable[[Any, Any], object], left: object, right: object) -> object:
        try:
            return operation(left, right)
        except Exception:
            return self._doubt(node)

    def _doubt(self, node: ast.expr) -> object:
        self.doubts.append(node)
        return SomeClass


def bound_value(definition: ast.stmt, values: dict[str, object]) -> object:
    """Return what an assignment, or the import of one name, binds."""
    if isinstance(definition, ast.Import):
        alias = definition.names[0]
        # A package gains its submodule as a member.
        _standard(alias.name)
        return _standard(alias.name if alias.asname else alias.name.partition(".")[0])
    if isinstance(definition, ast.ImportFrom):
        module = SomeClass if definition.level else _standard(definition.module or "")
        return getattr(module, definition.names[0].name, SomeClass)
    value = getattr(definition, "value", None)
    return UNSURE if value is None else Trial(values).value_of(value)


def _standard(module: str) -> object:
    return import_module(module) if module in _STANDARD else SomeClass
