#!/bin/sh
# Install pggirl into .venv, then:
#   ./reproduce.sh [OPTIONS]        build the book, with the options of `pggirl build`
#   ./reproduce.sh test [OPTIONS]   run the tests, with the options of pytest
#   ./reproduce.sh install          nothing more; includes the tools for development
# Needs Python 3.11 to 3.14. Set PYTHON to choose an interpreter.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
venv="$root/.venv"
task=build
case "${1:-}" in test | install) task=$1 && shift ;; esac
if [ "$task" = build ]; then extras=''; else extras='[dev]'; fi

python=${PYTHON:-python3}
fail() { echo "Error: $1" >&2 && exit 2; }
# Names an interpreter's installation, and fails if it is too old, too new or does not run.
origin() {
  "$1" -c 'import os, sys
print(os.path.realpath(sys.base_prefix), sys.version)
sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null
}
usable() {
  [ ! -e "$venv/unfinished" ] && made_by=$(origin "$venv/bin/python") &&
    "$venv/bin/python" -c 'import pip' 2>/dev/null &&
    { [ -z "${PYTHON:-}" ] || [ "$made_by" = "$(origin "$python")" ]; }
}

if ! usable; then
  origin "$python" >/dev/null ||
    fail "pggirl needs Python 3.11 to 3.14. Install it, or set PYTHON to one."
  "$python" -c 'import ensurepip' 2>/dev/null ||
    fail "$python cannot make environments. On Debian or Ubuntu: sudo apt install python3-venv"
  # An activated .venv cannot be the Python that clears it.
  base=$("$python" -c 'import os, sys; print(os.path.realpath(sys.executable))')
  [ ! -e "$venv" ] || echo "$venv is unfinished or from another Python. Making it again." >&2
  "$base" -m venv --clear "$venv"
  touch "$venv/unfinished"
fi

# Install again only when the requirements have changed, or this folder has moved.
sum=$(echo "$root" | cat - "$root/pyproject.toml" "$root/constraints.txt" | cksum | cut -d' ' -f1)
stamp="$venv/installed-$sum"
if [ ! -e "$stamp$extras" ]; then
  echo "Installing into $venv. The first time takes a few minutes." >&2
  rm -f "$venv"/installed-*
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --constraint "$root/constraints.txt" --editable "$root$extras" ||
    fail "The installation failed. Mend what pip reports above, and run this again."
  touch "$stamp" "$stamp$extras"
  rm -f "$venv/unfinished"
fi

case $task in
  build) exec "$venv/bin/pggirl" build "$@" ;;
  test)
    cd "$root" && exec "$venv/bin/python" -m pytest -n logical --maxprocesses 4 "$@"
    ;;
esac
