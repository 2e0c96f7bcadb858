"""Reduces syntax to a hash and the names that it uses. The hash is the same under every version of Python."""

from __future__ import annotations

import ast
import builtins
import re
from collections.abc import Iterable, Iterator
from hashlib import blake2b

ANY_NAME = "*"
DOCSTRINGS = ".__doc__"
# Marks the top-level names of a module, so that an import does not depend on some method of the same name.
IMPORTABLE = ".."
ANNOTATIONS = ".__annotations__"
# Marks a name that changes with the types in the annotations of a function, or of a class's __init__.
HINTS = ".__hints__"
# Marks a name that changes only when its value becomes or stops being a list, a dict or a set.
MUTABLE = ".__mutable__"

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")

# Whatever mentions these finds things by computed name.
_REFLECTION = {"globals", "vars", "dir", "eval", "exec", "getmembers", "from_object", "__subclasses__"}
_LOOKUPS = {"getattr", "hasattr", "attrgetter", "methodcaller"}
# The recorder notes which names these built-ins are given.
_RECORDED = {"getattr", "hasattr"}
_DOC_READERS = {"getdoc", "help", "pydoc", "render_doc"}
_HINT_READERS = {"get_type_hints", "get_annotations"}
_HINT_HOLDERS = {"annotation", "annotations", "return_annotation"}
_REFERENCES = (ast.Name, ast.Attribute)
_DOTTED = re.compile(r"[\w.:]{1,200}")
_FIELD = re.compile(r"\{[\w\[\]]*\.([\w.]+)")


class Syntax:
    """The parts of one node. Blocks of statements are not among them."""

    def __init__(self, *parts: object) -> None:
        self._words: list[str] = []
        # Variables that are read, and names that may be any file's: with a leading dot, or ANY_NAME.
        self.variables: set[str] = set()
        self.members: set[str] = set()
        self._add(list(parts))

    @property
    def hash(self) -> str:
        return blake2b(ascii(self._words).encode(), digest_size=8).hexdigest()

    def _add(self, part: object) -> None:
        if isinstance(part, ast.AST):
            self._notice(part)
            self._words.append(type(part).__name__)
            has_blocks = not isinstance(part, ast.expr)
            for field in part._fields:
                value = getattr(part, field, None)
                if value is None or value == [] or field in ("ctx", "kind") or (has_blocks and field in BLOCKS):
                    continue
                self._words.append(field)
                self._add(value)
            self._words.append(")")
        elif isinstance(part, list):
            for item in part:
                self._add(item)
            self._words.append("]")
        else:
            # Python refuses to print a very long number in decimal.
            self._words.append(hex(part) if type(part) is int else repr(part))

    def _notice(self, node: ast.AST) -> None:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Store):
                self.variables.add(node.id)
        elif isinstance(node, ast.Attribute):
            self.members.add("." + node.attr)
            if node.attr == "__dict__" and not _is_self(node.value):
                self.members.add(ANY_NAME)
            elif node.attr in _HINT_HOLDERS:
                self.members.add(ANNOTATIONS)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            # As in getattr(x, "name"), patch("module.name") and "{x.name}".format(x=x).
            for path in [node.value] if _DOTTED.fullmatch(node.value) else _FIELD.findall(node.value):
                self.members.update("." + word for word in re.split(r"[.:]", path) if word.isidentifier())
        elif isinstance(node, ast.Call):
            self._notice_call(node)
        elif isinstance(node, ast.ImportFrom):
            self.members.update(IMPORTABLE + alias.name for alias in node.names if alias.name != "*")
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            self.variables.add(node.target.id)
        elif type(node).__name__ == "MatchClass":
            self.members.update("." + name for name in getattr(node, "kwd_attrs", ()))

    def _notice_call(self, call: ast.Call) -> None:
        name = last_name(call.func)
        handed = [*call.args, *(keyword.value for keyword in call.keywords)]
        if not hasattr(builtins, name):
            self.members.update(HINTS + last_name(value) for value in handed if isinstance(value, _REFERENCES))
        # A method's own class is covered already: a method uses it.
        about_self = bool(call.args) and _is_self(call.args[0])
        has_namespace = name in ("eval", "exec") and len(call.args) > 1
        is_computed = name in _LOOKUPS and not any(isinstance(argument, ast.Constant) for argument in call.args[:2])
        is_recorded = name in _RECORDED and isinstance(call.func, ast.Name)
        if (is_computed and not is_recorded) or (name in _REFLECTION and not about_self and not has_namespace):
            self.members.add(ANY_NAME)
        elif name in _DOC_READERS:
            self.members.add(DOCSTRINGS)
        elif name in _HINT_READERS:
            self.members.add(ANNOTATIONS)


def _is_self(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def last_name(node: ast.expr) -> str:
    """Return c for a.b.c and for a.b.c(d)."""
    if isinstance(node, ast.Call):
        return last_name(node.func)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def walk_scope(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Walk nodes without entering the functions and classes among them."""
    pending = list(nodes)
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef, ast.Lambda)):
            pending.extend(ast.iter_child_nodes(node))


def bound_names(nodes: Iterable[ast.AST]) -> set[str]:
    """Return the variables that the nodes of one scope bind."""
    names = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            if not isinstance(node.ctx, ast.Load):
                names.add(node.id)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(name := getattr(node, "name", None), str):
            names.add(name)
    return names


def docstring(node: ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef) -> str:
    """Return the docstring without what a formatter may change."""
    return "\n".join(line.rstrip() for line in (ast.get_docstring(node) or "").strip().splitlines())
