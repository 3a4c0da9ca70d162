# Pages are named as `pggirl build` stages them: book/NAME.py or book/NAME.md becomes NAME.
format: jb-book
root: index
parts:
  - caption: Types and intentions
    chapters:
      - file: data
      - file: clustering
      - file: field-methods
      - file: k-selection
      - file: intentions
      - file: horizons
  - caption: Learning and change
    chapters:
      - file: learning
      - file: switching
  - caption: Verdicts
    chapters:
      - file: claims
      - file: references
  - caption: Manual
    chapters:
      - file: docs/your-own-data
      - file: docs/reading
      - file: docs/recipes
      - file: docs/command-line
      - file: docs/parameters
      - file: docs/api
      - file: docs/methods
      - file: docs/data-statement
      - file: docs/performance
      - file: docs/contributing
