format: jb-book
root: notebooks/introduction
parts:
  - caption: Findings
    chapters:
      - file: notebooks/verdicts
      - file: book/glossary
  - caption: Experiments
    chapters:
      - file: notebooks/masking
        sections:
          - file: notebooks/shortcut
      - file: notebooks/tertle
      - file: notebooks/paraphrase
      - file: notebooks/generalisation
      - file: notebooks/regression
        sections:
          - file: notebooks/epochs
  - caption: Beyond the papers
    chapters:
      - file: notebooks/rewriting
      - file: notebooks/audit
      - file: notebooks/attribution
      - file: notebooks/verification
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
          - file: notebooks/attribution-speed
      - file: book/references
  - caption: "Manual: getting started"
    chapters:
      - file: book/manual/first-result
      - file: book/manual/install
      - file: book/manual/responsible-use
  - caption: "Manual: your text and encoder"
    chapters:
      - file: book/manual/your-corpus
      - file: book/manual/your-encoder
      - file: book/manual/attribution
      - file: book/manual/models
  - caption: "Manual: running experiments"
    chapters:
      - file: book/manual/running
      - file: book/manual/your-experiment
      - file: book/manual/study
  - caption: "Manual: reference"
    chapters:
      - file: book/manual/parameters
      - file: book/manual/masks
      - file: book/manual/features
      - file: book/manual/api
