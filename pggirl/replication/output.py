"""An output folder that is replaced only by finished work, and never loses a user's file."""

import hashlib
import json
import shutil
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pggirl.core.errors import PggirlError

FORMAT_VERSION = 1


class OutputFolder:
    """Work goes to `staging`, and `publish` moves it into place.

    A manifest lists each file that pggirl wrote, with its checksum. Only a file that is listed and
    unchanged is ever replaced or removed.
    """

    def __init__(self, path: Path, command: str) -> None:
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
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.staging.mkdir(parents=True)
            yield
        finally:
            shutil.rmtree(self.scratch, ignore_errors=True)
            lock.release()

    def written(self) -> list[str]:
        """The files of the previous run, relative to the folder."""
        return list(self._written)

    def is_untouched(self, name: str) -> bool:
        """Whether the file is exactly as the previous run wrote it."""
        file = self.path / name
        return name in self._written and file.is_file() and checksum(file) == self._written[name]

    def publish(self, settings: dict[str, Any]) -> list[Path]:
        """Move the staged files into place. Returns the users' files that had to be renamed."""
        staged = sorted(file for file in self.staging.rglob("*") if file.is_file())
        files = {file.relative_to(self.staging).as_posix(): checksum(file) for file in staged}
        ours = {name for name in self._written if self.is_untouched(name)}
        record = {"format": FORMAT_VERSION, "settings": settings, "files": files}
        (self.scratch / "manifest").write_text(json.dumps(record, indent=1), "utf-8")
        try:
            for name in files:
                (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise PggirlError(
                f"Cannot make the folder {error.filename} ({error.strerror}). "
                "Move what is there, or choose another --out folder."
            ) from None
        renamed = []
        with _uninterrupted():
            for name, digest in files.items():
                target = self.path / name
                if target.exists() and name not in ours and checksum(target) != digest:
                    renamed.append(target.rename(_free_name(target)))
                (self.staging / name).replace(target)
            for name in ours - set(files):
                (self.path / name).unlink()
                with suppress(OSError):
                    (self.path / name).parent.rmdir()
            (self.scratch / "manifest").replace(self.manifest)
        return renamed

    def _read_manifest(self) -> None:
        if not self.manifest.exists():
            return
        try:
            record = json.loads(self.manifest.read_text("utf-8"))
            if record["format"] > FORMAT_VERSION:
                raise ValueError("it is from a newer pggirl")
            inside = self.path.resolve()
            self.settings = record["settings"]
            self._written = {
                name: digest
                for name, digest in record["files"].items()
                if (self.path / name).resolve().is_relative_to(inside)
            }
        except (ValueError, KeyError, TypeError) as error:
            raise PggirlError(
                f"Cannot read {self.manifest} ({error}). Choose another --out folder."
            ) from None


def checksum(file: Path) -> str:
    """SHA-256 of a file; empty for a folder."""
    return hashlib.sha256(file.read_bytes()).hexdigest() if file.is_file() else ""


def _free_name(file: Path) -> Path:
    names = (file.with_stem(f"{file.stem}.yours-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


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
