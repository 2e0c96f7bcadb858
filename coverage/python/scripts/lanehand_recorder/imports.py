"""Follows imports, above all those that run nothing because the module is already loaded."""

from __future__ import annotations

import builtins
import importlib
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import resolve_name
from types import FrameType, ModuleType
from typing import Any

from . import bytecode
from .contention import Contention
from .lookups import disguise
from .objects import identity
from .places import INSTALLED, Place
from .recorder import Recorder
from .spans import Fact, Span
from .system import __builtins__, os, real  # noqa: F401


class Imports:
    def __init__(self, recorder: Recorder, contention: Contention) -> None:
        self._recorder = recorder
        self._contention = contention
        self._top_names: set[str] = set()
        self._real_import = builtins.__import__

    def install(self) -> None:
        real_import, real_import_module = self._real_import, importlib.import_module
        packages, of_code = self._recorder.packages, self._recorder.places.of_code

        def traced_import(
            name: str,
            globals: Mapping[str, Any] | None = None,  # noqa: A002
            locals: Mapping[str, Any] | None = None,  # noqa: A002
            fromlist: Sequence[str] | None = (),
            level: int = 0,
        ) -> ModuleType:
            module = real_import(name, globals, locals, fromlist, level)
            if not globals:
                self._imported(name, None, fromlist or (), real.frame().f_back)
            elif name.partition(".")[0] in packages or of_code(str(globals.get("__file__")))[0] not in INSTALLED:
                self._imported("." * level + name, globals.get("__package__"), fromlist or (), real.frame().f_back)
            return module

        def traced_import_module(name: str, package: str | None = None) -> ModuleType:
            module = real_import_module(name, package)
            self._imported(name, package, (), real.frame().f_back)
            return module

        builtins.__import__ = disguise(traced_import, real_import)
        importlib.import_module = disguise(traced_import_module, real_import_module)
        sys.meta_path.append(self)
        self._recorder.on_audit(self._on_load, "import")
        self._recorder.on_audit(self._on_exec, "exec")

    def go_plain(self) -> None:
        """Leave alone the import statements that load nothing."""
        if getattr(builtins.__import__, "__wrapped__", None) is self._real_import:
            builtins.__import__ = self._real_import

    def find_spec(self, name: str, path: Sequence[str] | None, _target: object = None) -> None:
        """As the last finder, note where a module that is missing would have been found."""
        self._probe(name.rpartition(".")[2], sys.path if path is None else path, self._recorder.current)

    def _imported(self, name: str, package: str | None, members: Sequence[str], frame: FrameType | None) -> None:
        recorder = self._recorder
        key = (name, package, *members, frame and identity(frame.f_code))
        if frame and identity(frame.f_code) in recorder.tracer.units:
            if key in recorder.current.done:
                return
            recorder.current.done.add(key)
        importer = recorder.places.of_code(frame.f_code.co_filename)[0] if frame else Place.STANDARD
        if name.startswith("."):
            if importer in INSTALLED:
                return
            with suppress(ImportError):
                name = resolve_name(name, package)
        top = name.partition(".")[0]
        if importer is Place.PROJECT:
            self._probe_top(top)

        names = [f"{name}.{member}" for member in members]
        while name:
            names.append(name)
            name = name.rpartition(".")[0]
        for file in filter(None, map(self._file_of, names)):
            recorder.lean_on_import(file)
            if importer is Place.LIBRARY:
                # As Django reads a settings module: by names that the project never mentions.
                recorder.note("exposed", file, recorder.session)
            elif importer is Place.PASSING and frame is not None:
                recorder.lookups.note_string(frame.f_code)
            elif importer is Place.OUTSIDE:
                recorder.note("leans", recorder.every_name.key)

    def _file_of(self, name: str) -> str | None:
        module = sys.modules.get(name)
        if not issubclass(type(module), ModuleType):
            return None
        # A plain attribute access would load a lazy module.
        file = ModuleType.__getattribute__(module, "__dict__").get("__file__")
        if type(file) is not str:
            return None
        place, relative = self._recorder.places.of_code(file)
        return relative if place is Place.PROJECT and relative.endswith(".py") else None

    def _probe_top(self, name: str) -> None:
        """Note where a new file of this name would hide the module."""
        if name not in self._top_names:
            self._top_names.add(name)
            self._probe(name, sys.path, self._recorder.session)

    def _probe(self, name: str, folders: Sequence[str], span: Span) -> None:
        for folder in list(folders):
            place, base = self._recorder.places.of_path(os.path.abspath(os.path.join(folder, name)))
            if place is Place.PROJECT:
                for suffix in ("", ".py", "/__init__.py"):
                    self._recorder.note("probes", base + suffix, span)

    def _on_load(self, name: str, extension: str | None, *_: object) -> None:
        if self._recorder.is_plain:
            self._probe_top(name.partition(".")[0])
        if extension:
            self._note_whole("reads", extension)
            self._contention.on_native_module(name, extension)

    def _on_exec(self, code: object) -> None:
        file = getattr(code, "co_filename", "<unknown>")
        if file.startswith("<doctest "):
            self._recorder.note("leans", self._recorder.every_name.key)
        elif self._recorder.is_plain and self._note_whole("loaded", file):
            bytecode.distrust_if_fresh(file)

    def _note_whole(self, fact: Fact, file: str) -> bool:
        """Have all tests depend on a file of code if it is the user's, and return whether it is."""
        place, name = self._recorder.places.of_code(file)
        is_own = place in (Place.PROJECT, Place.OUTSIDE)
        if is_own:
            self._recorder.note(fact, name, self._recorder.session)
        return is_own
