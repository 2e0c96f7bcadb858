"""Finds what in a class's members can keep the class from being created, as a dataclass's or an enum's can."""

from __future__ import annotations

import ast
from collections import Counter

from .risks import Risks
from .syntax import FUNCTIONS, MUTABLE, Syntax, bound_names, last_name

_ENUMS = ("Enum", "Flag", "Choices")
_NO_PLAIN_FIELDS = {"ClassVar", "InitVar", "KW_ONLY"}
_MUTABLES = (ast.List, ast.Dict, ast.Set)


def is_enum(cls: ast.ClassDef, enums: set[str]) -> bool:
    """Return whether a class looks like an enum, given the names of its module's earlier ones."""
    return any(name in enums or name.endswith(_ENUMS) for name in map(last_name, cls.bases))


def add_members(risks: Risks, cls: ast.ClassDef, enums: set[str]) -> None:
    assignments = [node for node in cls.body if isinstance(node, (ast.Assign, ast.AnnAssign))]
    assigned = [name for node in assignments if node.value for name in _targets(node)]
    slots = [Syntax(node.value).members for node in assignments if "__slots__" in _targets(node)]
    methods = {node.name for node in cls.body if isinstance(node, FUNCTIONS)}
    risks.fixed += sorted(name for name in {*assigned, *methods} if any("." + name in names for names in slots))
    if not (cls.bases or cls.keywords or cls.decorator_list):
        return
    # A field can be an error for lacking a default, or for having a mutable one.
    fields = [node for node in assignments if isinstance(node, ast.AnnAssign) or _is_field(node.value)]
    risks.fixed += [cls, [_form_of_field(node) for node in fields]]
    # An enum refuses a name that it has already.
    risks.fixed += sorted(name for name, count in Counter([*assigned, *methods]).items() if count > 1)
    if "dataclass" in map(last_name, cls.decorator_list):
        risks.names.update(name for node in fields for name in mutable_through(_default(node.value)))
    if "NamedTuple" in map(last_name, cls.bases):
        risks.fixed += [name for node in fields for name in _targets(node) if name.startswith("_")]
    values = [node.value for node in assignments if node.value]
    # Any base may be an enum. One more member of a form that is there already is as good as the others.
    risks.fixed += sorted({_form_of_member(value) for value in values} if cls.bases else ())
    if is_enum(cls, enums):
        risks.fixed += [node for node in assignments if any(map(_is_reserved, _targets(node)))]
        risks.live += [value for value in values if isinstance(value, (ast.Name, ast.Attribute))]


def is_mutable(value: ast.expr | None) -> bool:
    """Return whether a value that is harmless to build is a list, a dict or a set."""
    return isinstance(value, _MUTABLES) or (isinstance(value, ast.Call) and last_name(value) in ("list", "dict", "set"))


def mutable_through(value: ast.expr | None) -> list[str]:
    """Return the name that changes when what a value refers to becomes mutable."""
    return [MUTABLE + last_name(value)] if isinstance(value, (ast.Name, ast.Attribute)) else []


def _targets(node: ast.Assign | ast.AnnAssign) -> list[str]:
    return sorted(bound_names(node.targets if isinstance(node, ast.Assign) else [node.target]))


def _is_field(value: ast.expr | None) -> bool:
    return isinstance(value, ast.Call) and last_name(value) == "field"


def _is_reserved(name: str) -> bool:
    return name.startswith("_") or name == "mro"


def _default(value: ast.expr | None) -> ast.expr | None:
    if isinstance(value, ast.Call) and _is_field(value):
        return next((keyword.value for keyword in value.keywords if keyword.arg == "default"), None)
    return value


def _form_of_field(node: ast.Assign | ast.AnnAssign) -> list[object]:
    annotation = Syntax(getattr(node, "annotation", None))
    markers = _NO_PLAIN_FIELDS & {*annotation.variables, *(name[1:] for name in annotation.members)}
    default = _default(node.value)
    form = [type(node).__name__, sorted(markers), type(default).__name__, is_mutable(default), mutable_through(default)]
    if isinstance(node.value, ast.Call) and _is_field(node.value):
        # These two decide where the field stands among the parameters.
        options = [option if option.arg in ("init", "kw_only") else option.arg for option in node.value.keywords]
        form += [len(node.value.args), options]
    return form


def _form_of_member(value: ast.expr) -> str:
    if isinstance(value, ast.Tuple):
        return f"({','.join(map(_form_of_member, value.elts))})"
    return type(value.value if isinstance(value, ast.Constant) else value).__name__
