"""A process that draws figures, since vl-convert holds the interpreter's lock while it works."""

import pickle
import subprocess
import sys
import weakref
from subprocess import DEVNULL, PIPE
from typing import Any

from pggirl.charts import images


class Artist:
    """Starts at once, as the first figure takes most of a second, and ends with this object."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", __name__]
        self._process: Any = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        weakref.finalize(self, self._process.kill)

    def files(self, spec: dict[str, Any]) -> dict[str, bytes]:
        """`images.files`, for one caller at a time."""
        try:
            pickle.dump(spec, self._process.stdin)
            self._process.stdin.flush()
            return dict(pickle.load(self._process.stdout))
        except (OSError, EOFError):  # the process has died, and any error of the chart shows here
            return images.files(spec)


if __name__ == "__main__":
    images.svg({"mark": "point"})
    while True:  # until its input ends
        pickle.dump(images.files(pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
        sys.stdout.flush()
