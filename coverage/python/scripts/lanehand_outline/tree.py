"""Turns a module into the nodes of an outline.

A definition becomes up to two nodes: one that binds its name, and before it a guard, a statement that stands for
whatever in it is risky at import. So editing a constant concerns its users, and editing a call everyone.
"""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable
from typing import Any

from .hints import UNSURE, SomeClass, Trial, bound_value
from .members import add_members, is_enum, is_mutable, mutable_through
from .risks import Risks, is_class_hook, is_harmless, is_harmless_import, is_module_hook
from .syntax import (
    ANNOTATIONS,
    ANY_NAME,
    BLOCKS,
    DOCSTRINGS,
    FUNCTIONS,
    HINTS,
    IMPORTABLE,
    MUTABLE,
    Syntax,
    bound_names,
    docstring,
    last_name,
    walk_scope,
)

_TOP = -1


class Scope:
    """Where statements stand: in a module, in a class, or anywhere inside a function."""

    def __init__(self) -> None:
        self.is_function = False
        self.is_class = False
        # The variables of the functions around it.
        self.locals: set[str] = set()
        # The names of the classes around it, which a change of any member also changes.
        self.classes: list[str] = []
        self.known: dict[str, type | None] = {}
        # What an annotation would find under each name.
        self.values: dict[str, object] = {}
        self.members: set[str] = set()

    def inner(self) -> Scope:
        scope = Scope()
        scope.is_function, scope.locals = self.is_function, self.locals
        scope.classes, scope.known, scope.values = self.classes, dict(self.known), dict(self.values)
        return scope

    def defines(self, names: Iterable[str]) -> list[str]:
        if self.is_function:
            return []
        dotted = ["." + name for name in names]
        if not self.classes:
            return [*names, *dotted, *(IMPORTABLE + name for name in names)]
        # Any member may be used without being named, by a base class or a library. A new test changes no other.
        return dotted if all(name.startswith(".test") for name in dotted) else [*dotted, *self.classes]

    def is_hook(self, name: str) -> bool:
        return is_class_hook(name) if self.classes else is_module_hook(name)


class Outliner:
    def __init__(self, module: ast.Module, warnings: set[str]) -> None:
        self.nodes: list[dict[str, Any]] = []
        top = list(walk_scope(module.body))
        self._globals = bound_names(top)
        self._modules = bound_names(alias for node in top if isinstance(node, ast.Import) for alias in node.names)
        self._evaluates_annotations = not any(
            isinstance(node, ast.alias) and node.name == "annotations" for node in top
        )
        self._docstrings = [docstring(module)]
        self._member_names: list[str] = []
        self._enums: set[str] = set()
        # The names in functions' annotations, and by their hashes the parts of any annotation that may fail.
        self._hinted: set[str] = set()
        self._doubts: dict[str, ast.expr] = {}

        # Node 1 uses every name, and only a recorder can hit it. Then come annotations and docstrings, which few
        # tests read. Annotations that are evaluated stand at the top, where a name that is gone breaks the import.
        self._add("function", _TOP, (0, 0), Syntax(), name="<names>")
        every_name = self.nodes[self._add("statement", 0, (0, 0), Syntax())]
        hints = self._add("declaration", _TOP if self._evaluates_annotations else 0, (0, 0), Syntax())
        docs = self.nodes[self._add("declaration", _TOP, (0, 0), Syntax(), name="a docstring")]
        self._block(module.body, _TOP, Scope())
        every_name["uses"] = ["__doc__", *sorted(self._globals - {"*"})]
        every_name["hash"] = Syntax(sorted(self._globals), sorted(self._member_names)).hash
        docs["defines"] = ["__doc__", DOCSTRINGS]
        docs["hash"] = Syntax([text for text in self._docstrings if text]).hash
        self.nodes[hints].update(defines=[ANNOTATIONS], uses=sorted(self._hinted))
        # One guard for each, wherever and however often it occurs: what worked in one annotation works in the next.
        for _, doubt in sorted(self._doubts.items()):
            self._add("statement", hints, (doubt.lineno, doubt.lineno), Syntax(doubt))
        # A project may make any of the compiler's warnings an error.
        for warning in sorted(warnings):
            self._add("statement", _TOP, (0, 0), Syntax(warning))

    def _add(self, kind: str, parent: int, lines: tuple[int, int], syntax: Syntax, **fields: object) -> int:
        node = {"kind": kind, "parent": parent, "start": lines[0], "end": lines[1], "hash": syntax.hash}
        self.nodes.append({**node, **{field: value for field, value in fields.items() if value}})
        return len(self.nodes) - 1

    def _uses(self, syntax: Syntax, scope: Scope) -> list[str]:
        variables = syntax.variables - scope.locals
        # A star import may bring in any of them.
        elsewhere = variables if "*" in self._globals else variables & scope.members
        return sorted({*variables, *syntax.members, *("." + name for name in elsewhere)})

    def _only_declarations_around(self, parent: int) -> bool:
        return parent == _TOP or self.nodes[parent]["kind"] == "declaration"

    def _block(self, statements: list[ast.stmt], parent: int, scope: Scope) -> None:
        for statement in statements:
            if _is_silent(statement, scope):
                continue
            if isinstance(statement, FUNCTIONS):
                self._function(statement, parent, scope)
            elif isinstance(statement, ast.ClassDef):
                self._class(statement, parent, scope)
            elif self._only_declarations_around(parent) and _is_definition(statement):
                self._definition(statement, parent, scope)
            else:
                self._statement(statement, parent, scope)

    def _statement(self, statement: ast.stmt, parent: int, scope: Scope) -> None:
        syntax = Syntax(statement)
        uses = self._uses(syntax, scope)
        if self._passes_module(statement, syntax):
            uses.append(ANY_NAME)
        names = [] if scope.is_function else sorted(bound_names(walk_scope(_head(statement))) - {"*"})
        defines = scope.defines(names) if names else []
        at = self._add("statement", parent, _lines(statement), syntax, uses=uses, defines=defines)
        self._bind(scope, names, None, UNSURE)
        for field in BLOCKS:
            block = getattr(statement, field, None)
            if block and isinstance(block[0], ast.stmt):
                self._branch(Syntax(field, _unseen(block)), block, at, scope)
            else:
                for arm in block or ():
                    self._branch(Syntax(arm, _unseen(arm.body)), arm.body, at, scope)

    def _passes_module(self, statement: ast.stmt, syntax: Syntax) -> bool:
        """Return whether a module is handed to a function, which may then use any of its names."""
        if self._modules.isdisjoint(syntax.variables):
            return False
        calls = [node for node in walk_scope(_head(statement)) if isinstance(node, ast.Call)]
        # These are given the name of the member too.
        calls = [call for call in calls if not last_name(call).endswith(("attr", "object"))]
        return any(isinstance(value, ast.Name) and value.id in self._modules for call in calls for value in call.args)

    def _branch(self, syntax: Syntax, block: list[ast.stmt], parent: int, scope: Scope) -> None:
        lines = _lines(block[0])[0], _lines(block[-1])[1]
        self._block(block, self._add("branch", parent, lines, syntax, uses=self._uses(syntax, scope)), scope)

    def _definition(self, statement: ast.stmt, parent: int, scope: Scope) -> None:
        names = sorted(bound_names(walk_scope([statement])) - {"*"})
        risks = Risks(scope.known)
        value = getattr(statement, "value", None)
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            risks.fixed += [] if is_harmless_import(statement) else [statement]
        elif any(map(scope.is_hook, names)):
            # The strings in __all__ or __slots__ name things without depending on their values.
            (risks.live if Syntax(value).variables else risks.fixed).append(statement)
        risks.add(value)
        self._add_annotations(risks, [getattr(statement, "annotation", None)], scope)
        self._guard(risks, statement, parent, scope)
        # One node a name, or a change of one imported name would pass for a change of all.
        for part in _split_import(statement):
            syntax, own = Syntax(part), sorted(bound_names(walk_scope([part])) - {"*"})
            fields = {"name": ", ".join(own), "defines": scope.defines(own), "uses": self._uses(syntax, scope)}
            self._add("declaration", parent, _lines(statement), syntax, **fields)
            self._mutability(part, own, parent, _lines(statement))
            self._bind(scope, own, risks.type_of(value), bound_value(part, scope.values))

    def _mutability(self, definition: ast.stmt, names: list[str], parent: int, lines: tuple[int, int]) -> None:
        """Add a node for whether the names are mutable, which a dataclass depends on without caring for the value."""
        value = getattr(definition, "value", None)
        uses = mutable_through(value)
        if isinstance(definition, ast.ImportFrom) and definition.names[0].asname:
            uses = [MUTABLE + definition.names[0].name]
        if uses or is_mutable(value):
            defines = [MUTABLE + name for name in names]
            self._add("declaration", parent, lines, Syntax(defines, uses), defines=defines, uses=uses)

    def _function(self, function: ast.FunctionDef | ast.AsyncFunctionDef, parent: int, scope: Scope) -> None:
        arguments = function.args
        parameters = [node for node in ast.iter_child_nodes(arguments) if isinstance(node, ast.arg)]
        defaults = [*arguments.defaults, *filter(None, arguments.kw_defaults)]
        annotations = [function.returns, *(parameter.annotation for parameter in parameters)]
        self._docstrings.append(docstring(function))
        hinted = sorted({*self._uses(Syntax(annotations), scope), *_quoted_names(annotations)})
        self._hinted.update(hinted)
        is_certain = self._only_declarations_around(parent)
        if is_certain:
            risks = Risks(scope.known)
            for default in defaults:
                risks.add(default)
            for decorator in function.decorator_list:
                risks.add_decorator(decorator)
            self._add_annotations(risks, annotations, scope)
            if scope.is_hook(function.name) or not all(map(is_harmless, function.decorator_list)):
                # A decorator may read the signature and the docstring, and hand the function to anyone.
                risks.live += [function, docstring(function)]
            self._guard(risks, function, parent, scope)
            self._add_hints(function.name, hinted, parent, scope)
        else:
            head = Syntax(function.name, function.decorator_list, defaults)
            parent = self._add("statement", parent, _lines(function), head, uses=self._uses(head, scope))

        body = list(walk_scope(function.body))
        declared = sorted(
            {name for node in body if isinstance(node, (ast.Global, ast.Nonlocal)) for name in node.names}
        )
        own = bound_names([*parameters, *body]).difference(declared)
        # These act on the whole function, even from a line that never runs.
        hiding = sorted(
            name for name in own if name in self._globals or name in scope.locals or hasattr(builtins, name)
        )
        yields = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in body)
        syntax = Syntax(function, yields, declared, hiding, _unseen(function.body))
        uses = self._uses(Syntax(function.decorator_list, defaults), scope)
        defines = scope.defines([function.name])
        at = self._add("function", parent, _lines(function), syntax, name=function.name, defines=defines, uses=uses)
        # For an annotation, a function is like any other object that is no type.
        self._bind(scope, [function.name], None, object() if is_certain else UNSURE)

        inner = scope.inner()
        inner.is_function = True
        inner.locals = (scope.locals | own) - {
            name for node in body if isinstance(node, ast.Global) for name in node.names
        }
        self._block(function.body, at, inner)
        if scope.classes and not scope.is_function and len(self.nodes) > at + 1:
            # Whoever runs a method uses its class, and whoever is handed new subclasses may use them all.
            collects = function.name == "__init_subclass__" or any(node.arg == "bases" for node in parameters)
            first = self.nodes[at + 1]
            first["uses"] = [*first.get("uses", ()), scope.classes[0], *([ANY_NAME] if collects else ())]
        if not scope.is_function and not (scope.classes and function.name.endswith("__")):
            # A namesake may take its place where nobody names it, as a test or a fixture.
            name = ("." if scope.classes else IMPORTABLE) + function.name
            end = _lines(function)[1]
            self._add("declaration", at, (end, end), Syntax(), uses=[name])

    def _add_hints(self, function: str, hinted: list[str], parent: int, scope: Scope) -> None:
        """Add a node for what a function's annotations name, which a library that is handed the function may read."""
        uses = [name for name in hinted if not hasattr(builtins, name)]
        if uses:
            owners = [name for name in scope.classes if name.isidentifier()] if function == "__init__" else [function]
            self._add("declaration", parent, (0, 0), Syntax(), defines=[HINTS + name for name in owners], uses=uses)

    def _class(self, cls: ast.ClassDef, parent: int, scope: Scope) -> None:
        syntax = Syntax(cls, _unseen(cls.body))
        self._docstrings.append(docstring(cls))
        kind = "statement"
        if self._only_declarations_around(parent):
            kind = "declaration"
            risks = Risks(scope.known)
            add_members(risks, cls, self._enums)
            for base in cls.bases:
                risks.add_names(base)
            for decorator in cls.decorator_list:
                risks.add_decorator(decorator)
            if cls.keywords or not all(map(is_harmless, cls.decorator_list)):
                risks.live += [cls, ast.Name(cls.name, ast.Load()), docstring(cls)]
            self._guard(risks, cls, parent, scope)
        defines = scope.defines([cls.name])
        at = self._add(
            kind, parent, _lines(cls), syntax, name=cls.name, defines=defines, uses=self._uses(syntax, scope)
        )
        inner = scope.inner()
        inner.is_class, inner.classes = True, [*scope.classes, *defines]
        self._block(cls.body, at, inner)
        self._bind(scope, [cls.name], None, SomeClass if kind == "declaration" else UNSURE)
        if is_enum(cls, self._enums):
            self._enums.add(cls.name)

    def _add_annotations(self, risks: Risks, annotations: list[ast.expr | None], scope: Scope) -> None:
        trial = Trial(scope.values)
        for annotation in filter(None, annotations if self._evaluates_annotations else ()):
            risks.add_names(annotation)
            trial.value_of(annotation)
        for part in trial.untried:
            risks.add(part)
        for doubt in trial.doubts:
            self._doubts.setdefault(Syntax(doubt).hash, doubt)

    def _guard(self, risks: Risks, definition: ast.stmt, parent: int, scope: Scope) -> None:
        if risks.fixed or risks.live:
            line = _lines(definition)[0]
            uses = [*self._uses(Syntax(risks.live), scope), *sorted(risks.names)]
            self._add("statement", parent, (line, line), Syntax(risks.fixed, risks.live), uses=uses)

    def _bind(self, scope: Scope, names: list[str], kind: type | None, value: object) -> None:
        if not scope.is_function:
            scope.known.update(dict.fromkeys(names, kind))
            scope.values.update(dict.fromkeys(names, value))
            if scope.classes:
                scope.members.update(names)
                self._member_names += names


def _lines(statement: ast.stmt) -> tuple[int, int]:
    starts = [statement.lineno, *(decorator.lineno for decorator in getattr(statement, "decorator_list", ()))]
    return min(starts), statement.end_lineno or statement.lineno


def _head(statement: ast.stmt) -> list[ast.AST]:
    """Return a statement's parts other than its blocks."""
    values = [value for field, value in ast.iter_fields(statement) if field not in BLOCKS]
    parts = [part for value in values for part in (value if isinstance(value, list) else [value])]
    return [part for part in parts if isinstance(part, ast.AST)]


def _is_definition(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.Assign):
        return all(isinstance(target, ast.Name) for target in statement.targets)
    if isinstance(statement, ast.AnnAssign):
        return isinstance(statement.target, ast.Name)
    return isinstance(statement, (ast.Import, ast.ImportFrom))


def _split_import(statement: ast.stmt) -> list[ast.stmt]:
    if isinstance(statement, ast.ImportFrom):
        return [ast.ImportFrom(statement.module, [alias], statement.level) for alias in statement.names]
    if isinstance(statement, ast.Import):
        return [ast.Import([alias]) for alias in statement.names]
    return [statement]


def _quoted_names(annotations: list[ast.expr | None]) -> list[str]:
    """Return the names in the parts of annotations that are strings, such as "list[Id]"."""
    parts = [part for annotation in filter(None, annotations) for part in ast.walk(annotation)]
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    return ["." + word for text in texts for word in re.findall(r"\w+", text)]


def _is_silent(statement: ast.stmt, scope: Scope) -> bool:
    """Return whether some Python runs the statement without reporting its line."""
    if isinstance(statement, ast.Expr):
        return isinstance(statement.value, ast.Constant)
    if isinstance(statement, ast.AnnAssign):
        return statement.value is None and scope.is_function and not scope.is_class
    return isinstance(statement, (ast.Pass, ast.Break, ast.Continue, ast.Global, ast.Nonlocal))


def _unseen(block: list[ast.stmt]) -> list[object]:
    """Return what steers a block without being reported. It counts as part of the block's owner."""
    unseen: list[object] = []
    for after, statement in enumerate(reversed(block)):
        if isinstance(statement, (ast.Break, ast.Continue)):
            unseen += [statement, after]
        elif isinstance(statement, (ast.If, ast.While, ast.Assert)) and not any(
            isinstance(node, (ast.Call, ast.Attribute)) or (isinstance(node, ast.Name) and node.id != "__debug__")
            for node in ast.walk(statement.test)
        ):
            unseen.append(statement.test)
    return unseen
