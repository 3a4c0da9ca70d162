"""The cache of kernels, on a package of three files that each process imports afresh."""

import os
import subprocess
import sys

import pytest

FILES = {
    "__init__": "",
    "constants": "FACTOR = 2\n",
    "inner": "from toy.constants import FACTOR\n@kernel\ndef scale(x):\n    return FACTOR * x + 0\n",
    "outer": "from toy import inner\n@kernel\ndef run(x):\n    return inner.scale(x)\n",
}
SOMEBODY_ELSE = 54321
CALL = (
    "import gc; gc.disable(); "  # or a fifth of each process goes on garbage
    "from toy.outer import run; print(run(10), len(run.stats.cache_hits)); gc.freeze()"
)


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    for name, text in FILES.items():
        (tmp_path / f"toy/{name}.py").write_text(
            f"from pggirl.compiled.cache import kernel\n{text}"
        )
    assert call(tmp_path) == (20, "compiled")
    return tmp_path


def call(folder):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-B", "-c", CALL]
    value, hits = subprocess.check_output(command, cwd=folder, env=environment).split()
    return int(value), "cached" if int(hits) else "compiled"


def test_a_change_in_another_file_is_noticed_even_if_size_and_date_stay(toy):
    for name, old, new, result in [("inner", "+ 0", "+ 1", 21), ("constants", "2", "3", 31)]:
        file = toy / f"toy/{name}.py"
        before = file.stat()
        file.write_text(file.read_text("utf-8").replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert call(toy) == (result, "compiled")
    assert call(toy) == (31, "cached")


def test_a_damaged_cache_mends_itself(toy):
    files = sorted((toy / "cache").rglob("*.nbc"))
    inner, outer = (file.read_bytes() for file in files)
    flipped = bytearray(outer)
    flipped[len(outer) // 4] ^= 1
    for damaged in [(b"", outer[: len(outer) // 2]), (b"garbage", flipped), (outer, inner)]:
        for file, content in zip(files, damaged, strict=True):
            file.write_bytes(content)
        assert call(toy) == (20, "compiled")
    assert call(toy) == (20, "cached")


def test_a_cache_that_cannot_be_read_or_written_is_done_without(toy):
    for file in list((toy / "cache").rglob("*.nbc")):
        file.unlink()
        file.mkdir()
    assert call(toy) == (20, "compiled")


@pytest.mark.skipif(os.name == "nt" or os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_not_loaded(toy):
    for file in (toy / "cache").rglob("*.nbc"):
        os.chown(file, SOMEBODY_ELSE, SOMEBODY_ELSE)
    assert [call(toy), call(toy)] == [(20, "compiled"), (20, "cached")]


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_link_in_the_cache_is_not_written_through(toy):
    (toy / "thesis").write_text("mine")
    for file in list((toy / "cache").rglob("*.nbc")):
        file.unlink()
        file.symlink_to(toy / "thesis")
    assert call(toy) == (20, "compiled")
    assert (toy / "thesis").read_bytes() == b"mine"


@pytest.mark.skipif(os.name != "posix", reason="Windows has no user database to be missing from")
def test_a_user_without_a_home_folder_can_import_charts_and_run_a_kernel(toy):
    homeless = "import os, pwd; del os.environ['HOME']; pwd.getpwuid = {}.__getitem__; "
    command = [sys.executable, "-B", "-c", f"{homeless}import pggirl.charts.plots; {CALL}"]
    assert subprocess.check_output(command, cwd=toy).split()[0] == b"20"
    assert not (toy / "~").exists()
