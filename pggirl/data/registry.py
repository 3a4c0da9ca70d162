"""Published data: where the files belong, their checksums, and downloading."""

import os
import shutil
import tomllib
import warnings
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from platformdirs import user_cache_dir

from pggirl.core import DataError, Panel, require
from pggirl.data.reading import reader
from pggirl.data.resources import ROOT
from pggirl.data.writers import checksum, replacing

PAPER_DATA = "hausladen2025"
_RETRIES = 3


@dataclass(frozen=True)
class Entry:
    """One published file."""

    name: str
    title: str
    credit: str
    licence: str
    url: str
    sha256: str
    loader: str = ""  # a module of this package with a function `read`; or else
    options: dict[str, Any] = field(default_factory=dict)  # those of `read_panel`
    samples: list[dict[str, Any]] = field(default_factory=list)

    @property
    def file(self) -> Path:
        """Where the file belongs on this computer."""
        return data_folder() / self.name / PurePosixPath(self.url).name

    @property
    def status(self) -> str:
        """`present`, `missing` or `corrupt`."""
        try:
            if not self.file.is_file():
                return "missing"
            return "present" if checksum(self.file) == self.sha256 else "corrupt"
        except PermissionError:
            if not os.access(data_folder(), os.F_OK):  # as under somebody else's home folder
                return "missing"
            raise DataError(
                f"You may not read {self.file}. Ask its owner to run `chmod -R a+rX` on "
                f"{data_folder()}, or set PGGIRL_DATA to a folder of your own."
            ) from None

    def verified_file(self) -> Path:
        """The file, or an error that says how to get it."""
        status = self.status
        if status == "missing":
            raise DataError(
                f"The data set {self.name} is missing: there is no {self.file}. Run `pggirl data "
                f"--download`, or set PGGIRL_DATA to a folder with {self.name}/{self.file.name}."
            )
        if status == "corrupt":
            raise DataError(
                f"{self.file} is corrupt: its checksum is not that of the published file. "
                "Move it away, then run `pggirl data --download`."
            )
        return self.file

    def download(self) -> None:
        """Fetch the file if it is missing. A file that is already there is never replaced."""
        if self.status != "missing":
            self.verified_file()
            return
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise DataError(
                f"Cannot make {self.file.parent} ({error.strerror}). "
                "Set PGGIRL_DATA to a folder that you can write to."
            ) from None
        with replacing(self.file) as draft, TemporaryDirectory() as folder:
            # pooch's file is for its owner alone; a copy gets the permissions of any new file.
            shutil.copyfile(self._fetch(folder), draft)

    def _fetch(self, folder: str) -> str:
        # pooch is slow to import, and in a notebook its tqdm asks for widgets that we never use.
        with warnings.catch_warnings(action="ignore"):
            import pooch

        pooch.get_logger().setLevel("WARNING")
        hashes, urls = {self.name: f"sha256:{self.sha256}"}, {self.name: self.url}
        try:
            return pooch.Pooch(folder, "", hashes, urls, retry_if_failed=_RETRIES).fetch(self.name)
        except OSError as error:
            raise DataError(
                f"Could not download {self.name} ({error}). Try again, or save {self.url} "
                f"as {self.file} yourself."
            ) from None
        except ValueError:
            raise DataError(
                f"The download of {self.name} has the wrong checksum, so it was truncated or "
                "altered. Nothing was kept. Try again, perhaps on another network."
            ) from None


def data_folder() -> Path:
    """The folder that `PGGIRL_DATA` names, or the user's cache folder."""
    return Path(os.environ.get("PGGIRL_DATA") or user_cache_dir("pggirl")).expanduser().absolute()


def entries() -> dict[str, Entry]:
    """The registry, by name."""
    listed = tomllib.loads((ROOT / "data" / "registry.toml").read_text(encoding="utf-8"))
    return {name: Entry(name, **fields) for name, fields in listed.items()}


def load_published(name: str = PAPER_DATA, *, download: bool = False) -> Panel:
    """A published data set, as published. The network is used only with `download=True`."""
    require.choice("name", name, entries())
    entry = entries()[name]
    if download:
        entry.download()
    if entry.loader:
        return import_module(f"pggirl.data.{entry.loader}").read(entry.verified_file())
    return reader.read(entry.verified_file(), **entry.options).panel
