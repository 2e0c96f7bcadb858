"""Compiles the files that standard input names, without running or caching them, and prints their syntax errors."""

import json
import sys
import warnings


def _faults(file: str) -> "list[dict[str, object]]":
    try:
        with open(file, "rb") as source:
            compile(source.read(), file, "exec", dont_inherit=True)
    except SyntaxError as error:
        return [{"file": file, "line": error.lineno or 0, "message": type(error).__name__ + ": " + error.msg}]
    except ValueError as error:
        # Before 3.12, this is what a null byte raises.
        return [{"file": file, "message": str(error)}]
    except OSError:
        pass
    return []


warnings.simplefilter("ignore")
_files = json.loads(sys.stdin.buffer.read())
sys.stdout.write("\n" + json.dumps([fault for file in _files for fault in _faults(file)]))
