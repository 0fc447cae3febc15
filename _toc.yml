format: jb-book
root: book/introduction
parts:
  - caption: Findings
    chapters:
      - file: notebooks/verdicts
  - caption: Experiments
    chapters:
      - file: notebooks/masking
        sections:
          - file: notebooks/shortcut
      - file: notebooks/tertle
      - file: notebooks/paraphrase
      - file: notebooks/generalisation
      - file: notebooks/regression
  - caption: Your encoder
    chapters:
      - file: notebooks/audit
      - file: notebooks/attribution
  - caption: Methods
    chapters:
      - file: book/uar
        sections:
          - file: notebooks/settings
      - file: notebooks/distilling
      - file: book/departures
      - file: notebooks/benchmarks
        sections:
          - file: notebooks/training
      - file: book/references
  - caption: Manual
    chapters:
      - file: book/manual/install
      - file: book/manual/running
      - file: book/manual/your-experiment
      - file: book/manual/study
      - file: book/manual/parameters
      - file: book/manual/your-corpus
      - file: book/manual/your-encoder
      - file: book/manual/attribution
      - file: book/manual/study-corpora
      - file: book/manual/paper
      - file: book/manual/models
      - file: book/manual/gpus
      - file: book/manual/clusters
      - file: book/manual/masks
      - file: book/manual/features
      - file: book/manual/api
      - file: book/manual/code
      - file: book/manual/responsible-use
