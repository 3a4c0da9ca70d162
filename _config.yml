# `pggirl build` executes the chapters, then renders them with these settings.
title: pggirl
author: The pggirl developers
copyright: "2026"
only_build_toc_files: true

execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [colon_fence, dollarmath]

sphinx:
  config:
    # Jupyter Book's own list, less sphinx_thebe (a script error on every page) and with MathJax
    # served from the book itself.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinx_togglebutton
      - sphinx-mathjax-offline
    html_context:
      default_mode: auto
    html_show_search_summary: false # excerpts are fetched, which file:// forbids
    html_theme_options:
      home_page_in_toc: true
      navbar_persistent: [] # or the menu is dead on phones
      use_download_button: true
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide code
    nb_code_prompt_show: Code
    nb_render_markdown_format: myst
