"""What this process has loaded, so that a run's record stays true when a reader edits the notebook."""

corpora: dict[str, str] = {}  # name: fingerprint
models: dict[str, str] = {}  # name: revision
