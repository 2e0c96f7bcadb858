"""Finds what in a definition can fail or have effects when its module is imported.

The rest only binds a name, and so concerns only those who use the name.
"""

from __future__ import annotations

import ast
import builtins
import importlib
import re

from .syntax import last_name

# Decorators and calls that neither register anything nor look at what they are given.
_HARMLESS = {
    *("property", "staticmethod", "classmethod", "abstractmethod", "overload", "override", "final"),
    *("cache", "lru_cache", "cached_property", "contextmanager", "asynccontextmanager"),
    *("dataclass", "field", "object", "auto", "param", "skip", "skipIf", "skipUnless", "expectedFailure"),
}
# Standard modules that every Python has, and whose import changes nothing else.
_INERT_MODULES = {
    *("abc", "argparse", "base64", "bisect", "calendar", "collections", "collections.abc", "colorsys", "contextlib"),
    *("copy", "csv", "dataclasses", "datetime", "decimal", "difflib", "enum", "errno", "fnmatch", "fractions"),
    *("functools", "glob", "hashlib", "heapq", "inspect", "io", "itertools", "json", "logging", "math", "operator"),
    *("os", "os.path", "pathlib", "pprint", "random", "re", "shlex", "shutil", "statistics", "string", "struct"),
    *("subprocess", "sys", "tempfile", "textwrap", "threading", "time", "traceback", "types", "typing", "uuid"),
    *("warnings", "weakref"),
}
_COLLECTIONS = {"set", "frozenset", "tuple", "list", "dict"}
_DISPLAYS = (ast.Tuple, ast.List, ast.Set)

# Python and the test runners act on these names without anyone mentioning them.
_MODULE_HOOKS = re.compile(
    r"__\w+__$|pytest|collect_ignore|load_tests$|(set_?up|tear_?down)(_?(module|function))?$", re.I
)
_CLASS_HOOKS = re.compile(
    r"__(slots|test|init_subclass|set_name|class_getitem)__$|pytestmark$"
    r"|(async)?(set_?up|tear_?down)(_?(class|method)|TestData)?$",
    re.I,
)


def is_module_hook(name: str) -> bool:
    return bool(_MODULE_HOOKS.match(name))


def is_class_hook(name: str) -> bool:
    return bool(_CLASS_HOOKS.match(name))


def is_harmless(node: ast.expr) -> bool:
    """Return whether a decorator or a called function is known to do no more than wrap or hold its arguments."""
    target = node.func if isinstance(node, ast.Call) else node
    is_mark = isinstance(target, ast.Attribute) and last_name(target.value) == "mark"
    return is_mark or last_name(target) in _HARMLESS


def is_harmless_import(statement: ast.Import | ast.ImportFrom) -> bool:
    """Return whether an import only binds names."""
    names = [alias.name for alias in statement.names]
    if isinstance(statement, ast.Import):
        return _INERT_MODULES.issuperset(names)
    if statement.level or statement.module not in _INERT_MODULES:
        return False
    return all(name in vars(importlib.import_module(statement.module)) for name in names)


class Risks:
    """The risky parts of one definition."""

    def __init__(self, known: dict[str, type | None]) -> None:
        # The names bound so far, each with its type if it is a plain number or string.
        self._known = known
        # What is risky only when it is edited itself, and what also when a value in it changes.
        self.fixed: list[object] = []
        self.live: list[object] = []
        # Further names whose change is a risk.
        self.names: set[str] = set()

    def add(self, node: ast.expr | None) -> None:
        if node is None or isinstance(node, ast.Constant) or self.type_of(node):
            return
        if isinstance(node, ast.Name):
            self.add_names(node)
        elif isinstance(node, ast.Attribute) and isinstance(node.value, (ast.Name, ast.Attribute)):
            self.fixed.append(node)
            self.add_names(node)
        elif (parts := _plain_parts(node)) is not None:
            if isinstance(node, ast.Call):
                self.add_names(node.func)
            for part in parts:
                self.add(part)
        else:
            self.live.append(node)
            self.add_names(node)

    def add_names(self, node: ast.expr | None) -> None:
        """Add only the chance that a name is not bound yet."""
        for name in ast.walk(node) if node else ():
            if isinstance(name, ast.Name) and name.id not in self._known and not hasattr(builtins, name.id):
                self.fixed.append(name.id)

    def add_decorator(self, decorator: ast.expr) -> None:
        if isinstance(decorator, ast.Call):
            self.add(decorator)
        elif is_harmless(decorator):
            self.add_names(decorator)
        else:
            self.live.append(decorator)
            self.add_names(decorator)

    def type_of(self, node: ast.expr | None) -> type | None:
        """Return float or str for a number or a string whose evaluation cannot fail."""
        if isinstance(node, ast.Constant):
            return {int: float, float: float, str: str}.get(type(node.value))
        if isinstance(node, ast.Name):
            return self._known.get(node.id)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub):
            return float if self.type_of(node.operand) is float else None
        if isinstance(node, ast.JoinedStr):
            return str if all(map(self.type_of, node.values)) else None
        if isinstance(node, ast.FormattedValue):
            return str if node.format_spec is None and self.type_of(node.value) else None
        if not isinstance(node, ast.BinOp):
            return None
        kind = self.type_of(node.left)
        if kind is None or kind is not self.type_of(node.right):
            return None
        if isinstance(node.op, ast.Add) or (kind is float and isinstance(node.op, (ast.Sub, ast.Mult))):
            return kind
        by_literal = kind is float and isinstance(node.right, ast.Constant) and node.right.value
        return kind if by_literal and isinstance(node.op, (ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)) else None


def _plain_parts(node: ast.expr) -> list[ast.expr | None] | None:
    """Return the parts of an expression that does no more than hold them."""
    if isinstance(node, _DISPLAYS):
        return list(node.elts)
    if isinstance(node, ast.Dict) and all(node.keys):
        return [*node.keys, *node.values]
    if isinstance(node, ast.Lambda):
        return [*node.args.defaults, *node.args.kw_defaults]
    if isinstance(node, ast.Call) and all(keyword.arg for keyword in node.keywords):
        is_collection = last_name(node) in _COLLECTIONS and isinstance(node.func, ast.Name)
        if is_harmless(node) or (is_collection and all(isinstance(argument, _DISPLAYS) for argument in node.args)):
            return [*node.args, *(keyword.value for keyword in node.keywords)]
    return None
