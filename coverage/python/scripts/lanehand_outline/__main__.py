"""Reads a JSON list of sources in base64, and writes the list of their outlines."""

from __future__ import annotations

import ast
import json
import sys
import warnings
from binascii import a2b_base64

from .tree import Outliner


def outline(source: bytes) -> dict[str, object]:
    try:
        # Parsing alone lets some errors through, such as an await in a plain function.
        with warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            compile(source, "<source>", "exec", dont_inherit=True)
        return {"nodes": Outliner(ast.parse(source), {str(warning.message) for warning in warned}).nodes}
    except SyntaxError as error:
        return {"invalid": f"line {error.lineno}: {error.msg}"}
    except (ValueError, RecursionError, MemoryError) as error:
        return {"invalid": str(error) or type(error).__name__}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(10_000)
    sys.stdout.write(json.dumps([outline(a2b_base64(source)) for source in json.load(sys.stdin)]))
