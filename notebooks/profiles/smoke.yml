# A sliver of the real corpora and models, for tests: its numbers mean nothing.
profile: smoke
profile_values:
  domains:
    informative: {corpus: brown-informative, train: 12, test: 8}
    imaginative: {corpus: brown-imaginative, train: 8, test: 6}
    chat: {corpus: nps-chat, train: 0, test: 6}
  seeds: 2
  controls: true
  schemas: [pertle-lite, pertle-grande]
  training_steps: 5
  training_documents: 20
  sbert: sentence-transformers/all-MiniLM-L6-v2

  paraphraser: google/flan-t5-small
  bertscore_model: FacebookAI/roberta-base
  paraphrased_queries: 5

  documents_per_label: 16
  group_sizes: [1, 4]

  corpora:
    Brown: {corpus: brown, authors: 16}
  folds: 4
  attribution_authors: [5]
  topics: 3
  content_info_epochs: 2
  doc2vec_epochs: 1
  validation_authors: {Brown: 12}
  sampled_passages: 2
  candidate_epochs: [1, 2]
  candidate_network_steps: [2, 4]

  shortcut_steps: [2]
  shortcut_authors: 4
  shortcut_models: {token vectors alone: {recipe: compact}}
  candidate_shapes: [[0, 16, 2], [1, 16, 5]]
  candidate_steps: [1, 5]
  candidate_batches: [4]

  style_steps: 5
  feature_authors: 5
  unseen_authors: 10

  benchmark_scale: 0.01

  audit_authors: 20
  tokens: 32  # The other chapters' default. A card would read eight times as many.
  edited_queries: 10
  edited_documents: 1
  discrimination_documents: 16
  explained_queries: 3
  candidate_counts: [2]
  drawn_candidates: 2
  background_authors: 8
