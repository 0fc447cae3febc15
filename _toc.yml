format: jb-book
root: notebooks/introduction
parts:
  - caption: Findings
    chapters:
      - file: notebooks/verdicts
      - file: book/glossary
  - caption: The papers' experiments
    chapters:
      - file: notebooks/masking
      - file: notebooks/tertle
      - file: notebooks/paraphrase
      - file: notebooks/generalisation
      - file: notebooks/regression
  - caption: Beyond the papers
    chapters:
      - file: notebooks/signature
      - file: notebooks/style
      - file: notebooks/rewriting
      - file: notebooks/audit
      - file: notebooks/attribution
      - file: notebooks/verification
  - caption: Methods
    chapters:
      - file: book/uar
      - file: book/departures
      - file: book/references
  - caption: "Appendix: side checks"
    chapters:
      - file: notebooks/shortcut
      - file: notebooks/settings
      - file: notebooks/epochs
      - file: notebooks/wider
      - file: notebooks/distilling
      - file: notebooks/benchmarks
        sections:
          - file: notebooks/training
          - file: notebooks/attribution-speed
  - caption: "Manual: getting started"
    chapters:
      - file: book/manual/first-result
      - file: book/manual/install
      - file: book/manual/responsible-use
  - caption: "Manual: your text and encoder"
    chapters:
      - file: book/manual/your-corpus
      - file: book/manual/your-encoder
      - file: book/manual/embedding
      - file: book/manual/attribution
      - file: book/manual/style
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
