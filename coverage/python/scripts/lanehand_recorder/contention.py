"""Notices what a test uses that another process may want too: ports, services and fixed temporary files."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from .places import Place
from .recorder import Recorder
from .system import __builtins__, os  # noqa: F401

# Packages whose native code only computes. Any other may reach a database or a device where nothing sees it.
_COMPUTING = {
    *("numpy", "scipy", "pandas", "sklearn", "matplotlib", "PIL", "kiwisolver", "contourpy", "gmpy2", "flint"),
    *("pydantic_core", "markupsafe", "yaml", "regex", "rpds", "orjson", "ujson", "simplejson", "msgspec", "msgpack"),
    *("lxml", "cryptography", "bcrypt", "_cffi_backend", "charset_normalizer", "tomli", "wrapt", "greenlet"),
    *("multidict", "yarl", "frozenlist", "propcache", "aiohttp", "tornado", "sqlalchemy", "zstandard", "_brotli"),
    "coverage",
}
_OF_PYTEST = re.compile(r"[\\/]pytest-of-")


class Contention:
    def __init__(self, recorder: Recorder) -> None:
        self._recorder = recorder
        # The sockets whose port the system chose, and the temporary paths whose name it did.
        self._servers: WeakSet[Any] = WeakSet()
        self._unique: set[str] = set()

    def install(self) -> None:
        on = self._recorder.on_audit
        on(self._on_bind, "socket.bind")
        on(self._on_connect, "socket.connect", "socket.sendto")
        on(self._on_temporary, "tempfile.mkstemp", "tempfile.mkdtemp")

    def _on_bind(self, server: Any, address: Any) -> None:
        if isinstance(address, tuple) and address[1:2] == (0,):
            with suppress(TypeError):
                self._servers.add(server)
        elif not self._is_own(address):
            self._recorder.note("contends", "a port")

    def _on_connect(self, _client: object, address: Any) -> None:
        if not self._is_own(address):
            self._recorder.note("contends", "a service")

    def _is_own(self, address: Any) -> bool:
        if isinstance(address, str):
            return self._is_unique(address)
        for server in list(self._servers):
            # It may have been closed.
            with suppress(OSError, TypeError, IndexError):
                if server.getsockname()[1] == address[1]:
                    return True
        return False

    def _on_temporary(self, path: Any) -> None:
        self._unique.add(os.path.abspath(os.fsdecode(path)))

    def _is_unique(self, path: str) -> bool:
        while path not in self._unique and path != os.path.dirname(path):
            path = os.path.dirname(path)
        return path in self._unique

    def on_temporary_write(self, path: str) -> None:
        if not self._is_unique(path) and not _OF_PYTEST.search(path):
            self._recorder.note("contends", "a temporary file")

    def on_native_module(self, module: str, file: str) -> None:
        recorder = self._recorder
        computes = module.partition(".")[0] in _COMPUTING or "__mypyc" in module
        if not computes and recorder.places.of_path(os.path.abspath(file))[0] is not Place.STANDARD:
            recorder.note("contends", "native code", recorder.session)
