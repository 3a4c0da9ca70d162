name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  book:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: .ci/tools
      - run: .ci/install "$RUNNER_TEMP/wheel" wheel
      - run: .ci/book "$RUNNER_TEMP/wheel" published --download
      # After the download, so that the tests on the published data run too.
      - run: .ci/check
      - uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ runner.temp }}/wheel/published/html

  install:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
        include:
          - os: macos-15-intel
            python: "3.13" # the last for which numba has wheels there
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/install ../installed wheel
        env:
          PYTHON: python
      - name: The README's test command for Windows
        if: runner.os == 'Windows'
        shell: cmd
        run: |
          python -m venv .venv
          .venv\Scripts\python -m pip install -c constraints.txt -e ".[dev]"
          .venv\Scripts\python -m pytest -n logical

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: book
    runs-on: ubuntu-24.04
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
