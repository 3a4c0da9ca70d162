# Run from this folder: conda env create -f environment.yml
# The libraries come through pip, at the same versions as reproduce.sh installs.
name: pggirl
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - pip:
      - -c constraints.txt
      - -e .
