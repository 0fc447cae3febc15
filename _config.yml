title: Style or content?
author: the stylelib developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, .venv, .cache, tests, "**.ipynb_checkpoints"]

# papermill runs the notebooks, and `stylelib book` renders its executed copies.
execute:
  execute_notebooks: "off"
  stderr_output: remove

parse:
  # No dollarmath: a `$` is a dollar, and the book needs no MathJax from the network.
  myst_enable_extensions: [colon_fence, deflist]

sphinx:
  config:
    # Jupyter Book's own list, less sphinx_thebe, whose script fails on every page.
    extensions: [
      sphinx_togglebutton, sphinx_copybutton, myst_nb, jupyter_book, sphinx_comments, sphinx_external_toc,
      sphinx.ext.intersphinx, sphinx_design, sphinx_book_theme, sphinx_multitoc_numbering, sphinxcontrib.bibtex,
      sphinx.ext.autodoc, sphinx.ext.napoleon,
    ]
    autodoc_default_options: {members: true}
    autodoc_inherit_docstrings: false
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    napoleon_use_ivar: true  # Otherwise a field that `Attributes:` describes is listed twice.
    default_role: literal
    bibtex_bibfiles: [book/references.bib]
    bibtex_reference_style: author_year
    # A link to a computed table or figure names an anchor that Sphinx cannot see. The tests check those.
    nitpick_ignore_regex: [[myst, "(table|figure)-.*"]]
    add_module_names: false
    toc_object_entries: false
    myst_heading_anchors: 3
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [search.js, folds.js]
    html_sourcelink_suffix: ""
    html_theme_options:
      home_page_in_toc: true
      use_download_button: true
      use_fullscreen_button: false
      show_toc_level: 1
      # For a link to your repository, set repository_url and use_repository_button. GitHub's workflows need not.
    nb_code_prompt_show: Show code
    nb_code_prompt_hide: Hide code
