"""An output folder that is replaced only by finished work, and never loses a user's file."""

import errno
import json
import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pggirl.core import PggirlError
from pggirl.data.writers import WriteError, checksum

FORMAT_VERSION = 1
_NO_ROOM = [os.strerror(code) for code in (errno.ENOSPC, errno.EFBIG)] + ["Disk quota exceeded"]
_FULL_BELOW_BYTES = 2**16


class OutputFolder:
    """Work goes to `staging`, and `publish` moves it into place.

    A manifest lists each file that pggirl wrote, with its checksum. Only a file that is listed and
    unchanged is ever replaced or removed, and never one of the `inputs`. `patterns` match what
    the work is known to write, so that a clash is refused before it starts.
    """

    def __init__(
        self, path: Path, command: str, inputs: Sequence[Path] = (), patterns: Sequence[str] = ()
    ) -> None:
        self.inputs, self.patterns = inputs, patterns
        self.path = path.expanduser().absolute()
        self.manifest = self.path / f".pggirl-{command}.json"
        self.scratch = self.path / ".pggirl-work"
        self.staging = self.scratch / "output"
        self.settings: dict[str, Any] = {}
        self._written: dict[str, str] = {}

    @contextmanager
    def opened(self) -> Iterator[None]:
        """Lock the folder and provide scratch space, which is removed whatever happens."""
        lock = FileLock(self.path / ".pggirl.lock", timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise PggirlError(
                f"Another pggirl run is writing to {self.path}. Wait, or choose another --out."
            ) from None
        except OSError as error:
            raise PggirlError(
                f"Cannot write to {self.path} ({error.strerror}). Choose another --out folder."
            ) from None
        try:
            self._read_manifest()
            expected = [file for pattern in self.patterns for file in self.path.glob(pattern)]
            written = [self.path / name for name in self._written]
            protect_inputs(self.inputs, [*expected, *written, self.scratch])
            with self._scratch_space():
                yield
        finally:
            lock.release()

    @contextmanager
    def _scratch_space(self) -> Iterator[None]:
        try:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.staging.mkdir(parents=True)
            yield
        except Exception as error:
            # From a chapter or from Sphinx, a full disk arrives as text, or as some other failure.
            reasons = [reason for reason in _NO_ROOM if reason in str(error)]
            if reasons or shutil.disk_usage(self.path).free < _FULL_BELOW_BYTES:
                raise WriteError(
                    f"Cannot write to {self.path} ({(reasons or _NO_ROOM)[0]}). Free some disk "
                    "space, or choose another --out folder."
                ) from None
            raise
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)

    def written(self) -> list[str]:
        """The files of the previous run, relative to the folder."""
        return list(self._written)

    def is_untouched(self, name: str) -> bool:
        """Whether the file is exactly as the previous run wrote it."""
        file = self.path / name
        return name in self._written and file.is_file() and checksum(file) == self._written[name]

    def publish(self, settings: dict[str, Any]) -> list[Path]:
        """Move all staged files into place, or none. Returns the users' files that were renamed."""
        staged = sorted(file for file in self.staging.rglob("*") if file.is_file())
        files = {file.relative_to(self.staging).as_posix(): checksum(file) for file in staged}
        protect_inputs(self.inputs, [self.path / name for name in files])
        record = {"format": FORMAT_VERSION, "settings": settings, "files": files}
        (self.scratch / "manifest").write_text(json.dumps(record, indent=1), "utf-8")
        renamed, target = [], self.path
        with _uninterrupted():
            try:
                with ExitStack() as undo:
                    for number, name in enumerate(self._written | files):
                        target = self.path / name
                        if self.is_untouched(name) or checksum(target) == files.get(name):
                            _move(target, self.scratch / f"previous-{number}", undo)
                        elif os.path.lexists(target):
                            renamed.append(_move(target, free_name(target), undo))
                        if name in files:
                            _move(self.staging / name, target, undo)
                    target = self.manifest
                    (self.scratch / "manifest").replace(target)
                    undo.pop_all()
            except FileExistsError as error:
                raise PggirlError(
                    f"Cannot make the folder {error.filename} ({error.strerror}). "
                    "Move what is there, or choose another --out folder."
                ) from None
            except OSError as error:
                raise WriteError.of(target, error.strerror) from None
            for name in self._written.keys() - files.keys():
                with suppress(OSError):
                    (self.path / name).parent.rmdir()
        return renamed

    def _read_manifest(self) -> None:
        if not self.manifest.exists():
            return
        try:
            record = json.loads(self.manifest.read_text("utf-8"))
            if record["format"] > FORMAT_VERSION:
                raise ValueError("it is from a newer pggirl")
            self.settings = record["settings"]
            self._written = {
                name: digest
                for name, digest in record["files"].items()
                if not Path(name).anchor and ".." not in Path(name).parts
            }
        except (ValueError, KeyError, TypeError) as error:
            raise PggirlError(
                f"Cannot read {self.manifest} ({error}). Choose another --out folder."
            ) from None


def protect_inputs(inputs: Sequence[Path], outputs: Iterable[Path]) -> None:
    """Refuse an output that is an input under any name, or a folder that holds one."""
    for output in filter(Path.exists, outputs):
        for file in filter(Path.exists, inputs):
            if any(map(output.samefile, [file, *file.resolve().parents])):
                raise PggirlError(
                    f"{file} is an input, and writing {output} would displace it. "
                    "Choose another --out."
                )


def _move(file: Path, target: Path, undo: ExitStack) -> Path:
    for folder in reversed(target.parents):
        if not folder.is_dir():
            folder.mkdir()
            undo.callback(folder.rmdir)
    file.replace(target)
    undo.callback(target.replace, file)
    return target


def free_name(file: Path) -> Path:
    """Where a file of the user's goes when it is in the way."""
    names = (file.with_stem(f"{file.stem}.yours-{number}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C and termination for the moment that old and new files are mixed."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if on_main_thread else ()
    previous = {each: signal.signal(each, signal.SIG_IGN) for each in signals}
    try:
        yield
    finally:
        for each, handler in previous.items():
            signal.signal(each, handler)
