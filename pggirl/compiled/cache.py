"""How kernels are compiled and cached.

numba's own cache misses a change in any file but the kernel's, and trusts whatever it reads.
"""

import ast
import hashlib
import os
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

_VERSIONS = (sys.version, numba.__version__, llvmlite.__version__, np.__version__)
# As this process imported them, which an upgrade under a running notebook does not change.
_sources: dict[str, bytes] = {}


def kernel(function: Any = None, *, signature: str | None = None, **options: Any) -> Any:
    """`numba.njit` for a cached function that releases the GIL."""
    if function is None:
        return partial(kernel, signature=signature, **options)
    compiled: Any = numba.njit(nogil=True, **options)(function)
    _sources.pop(function.__module__, None)  # the module may be reloading
    with suppress(RuntimeError):  # there is no writable folder for a cache
        compiled._cache = _SealedCache(function)
    if signature:
        compiled.compile(signature)
        compiled.disable_compile()
    return compiled


class _SealedCache(FunctionCache):
    """Each file starts with a checksum of its machine code and of all that this was made from."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._made_from = repr((_VERSIONS, _with_imports(function.__module__, {}))).encode()
        # Loading a file runs it. Whoever owns this source could run anything already.
        self._trusted = {Path(__file__).stat().st_uid}
        if sys.platform != "win32":
            self._trusted.add(os.geteuid())

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with suppress(OSError):
            file = self._file(signature, context.codegen())
            with file.open("rb") as opened:
                if os.fstat(opened.fileno()).st_uid not in self._trusted:
                    return None
                seal, _, code = opened.read().partition(b"\n")
            if seal == self._seal(file, code):
                return self._impl.rebuild(context, pickle.loads(code))
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._impl.check_cachable(result):
            file, code = self._file(signature, result.codegen), dumps(self._impl.reduce(result))
            # A new file, never one that somebody else has put there or could write to.
            with suppress(OSError), TemporaryDirectory(dir=file.parent) as folder:
                draft = Path(folder, "draft")
                draft.touch(0o644)
                draft.write_bytes(self._seal(file, code) + b"\n" + code)
                draft.replace(file)

    def _file(self, signature: Any, codegen: Any) -> Path:
        variant = _digest(repr((signature, codegen.magic_tuple())).encode())[:16]
        return Path(self.cache_path, f"{self._impl.filename_base}.{variant}.nbc")

    def _seal(self, file: Path, code: bytes) -> bytes:
        return _digest(self._made_from + file.name.encode() + code).encode()


def _with_imports(name: str, found: dict[str, str]) -> dict[str, str]:
    """Add checksums of a module and of all that it imports from its package, however indirectly."""
    if name not in _sources:
        _sources[name] = Path(str(sys.modules[name].__file__)).read_bytes()
    found[name] = _digest(_sources[name])
    for other in _imported_by(_sources[name]):
        is_ours = other.split(".")[0] == name.split(".")[0] and other in sys.modules
        if is_ours and other not in found:
            _with_imports(other, found)
    return found


@cache
def _imported_by(source: bytes) -> list[str]:
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{each.name}" for each in node.names)]
        elif isinstance(node, ast.Import):
            names += [each.name for each in node.names]
    return names


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
