"""`reproduce.sh`, with a stand-in for pip so that nothing is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs sh")


@pytest.fixture
def install(tmp_path):
    for name in ("reproduce.sh", "pyproject.toml", "constraints.txt"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    (tmp_path / "stand-ins").mkdir()
    no_real_pip = "import venv\nvenv.EnvBuilder._setup_pip = lambda *_: None"
    (tmp_path / "stand-ins/sitecustomize.py").write_text(no_real_pip)

    def run(pip_status=0, ensurepip=""):
        pip = f"if __name__ == '__main__':\n print('pip ran')\n exit({pip_status})"
        (tmp_path / "stand-ins/pip.py").write_text(pip)
        (tmp_path / "stand-ins/ensurepip.py").write_text(ensurepip)
        changes = {"PYTHON": sys.executable, "PYTHONPATH": str(tmp_path / "stand-ins")}
        command = ["sh", tmp_path / "reproduce.sh", "install"]
        environment = os.environ | changes | {"PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


def test_failed_attempts_do_not_spoil_the_next(install, tmp_path):
    assert "python3-venv" in install(ensurepip="raise ImportError").stderr
    assert install(pip_status=1).returncode == 2
    (tmp_path / ".venv/half-installed").touch()
    assert (install().stdout, install().stdout) == ("pip ran\n", "")
    assert not (tmp_path / ".venv/half-installed").exists()
