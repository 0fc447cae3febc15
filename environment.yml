# What `make` installs into .venv when a conda tool is on PATH. pyproject.toml has the same list for pip,
# and also chardet and sentencepiece, which pip then adds here too.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # The book
  - jupyter-book>=1.0.4,<2
  - papermill>=2.6
  - ipykernel
  - jupyterlab
  - markdown-it-py
  # Models
  - pytorch>=2.6
  - transformers>=4.56
  - sentence-transformers>=5
  - safetensors
  - gensim>=4.4
  # Text
  - spacy>=3.8,<3.9
  - spacy-model-en_core_web_sm
  - stanza>=1.10
  - nltk>=3.9
  - jieba
  - rapidfuzz>=3.6
  - regex
  - textstat>=0.7.13
  # Tables, statistics and figures
  - numpy>=2
  - pandas>=2.2
  - pyarrow
  - scipy>=1.13
  - scikit-learn>=1.5
  - matplotlib-base>=3.9
  - seaborn>=0.13
  # Files and processes
  - backports.zstd
  - filelock
  - ijson>=3.4
  - joblib>=1.5
  - lazy-loader
  - platformdirs
  - psutil
  - pydantic>=2.7
  - python-dateutil
  - pyyaml
  - requests
  - threadpoolctl
  - tqdm
  - openpyxl
  # Checks
  - distributed>=2024.8
  - pytest
  - pytest-xdist
  - hatchling>=1.27
  - hypothesis
  - ruff
  - statsmodels>=0.14
  - mypy
  - types-pyyaml
  - types-requests
  - zstandard
