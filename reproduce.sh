#!/bin/sh
# Install pggirl into .venv, then:
#   ./reproduce.sh [OPTIONS]        build the book, with the options of `pggirl build`
#   ./reproduce.sh test [OPTIONS]   run the tests, with the options of pytest
#   ./reproduce.sh install          nothing more; includes the tools for development
# Needs Python 3.11 or later. Set PYTHON to choose an interpreter.
set -eu

root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
venv="$root/.venv"
task=build
case "${1:-}" in test | install) task=$1 && shift ;; esac
if [ "$task" = build ]; then extras=''; else extras='[dev]'; fi

if [ ! -x "$venv/bin/pip" ]; then
  python=${PYTHON:-python3}
  if ! "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "Error: pggirl needs Python 3.11 or later. Install it, or set PYTHON to one." >&2
    exit 2
  fi
  "$python" -m venv "$venv"
fi

# Install again only when the requirements have changed.
stamp="$venv/installed-$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum | cut -d' ' -f1)"
if [ ! -e "$stamp$extras" ]; then
  echo "Installing into $venv. The first time takes a few minutes." >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check \
    --constraint "$root/constraints.txt" --editable "$root$extras"
  touch "$stamp" "$stamp$extras"
fi

case $task in
  build) exec "$venv/bin/pggirl" build "$@" ;;
  test) cd "$root" && exec "$venv/bin/python" -m pytest "$@" ;;
esac
