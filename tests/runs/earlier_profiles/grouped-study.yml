profile: study
profile_values:
  domains:
    Reddit: {corpus: reddit-16, train: 4600, validation: 200, test: 800}
    reviews: {corpus: reviews-16, train: 3300, validation: 200, test: 600}
    fiction: {corpus: fiction, train: 120, validation: 30, test: 100}
    Weibo: {corpus: weibo, train: 300, test: 300, split: time}
  depth: 1
  controls: true
  bertscore_model: FacebookAI/roberta-base
  paraphrased_queries: 200
  references: {mrpc: 1000, strap-pairs: 11000}
  author_counts: [150, 800, 4600]
  style_corpus: cds
  topic_corpus: reuters
  documents_per_label: 1000
  corpora:
    Gutenberg: {corpus: gutenberg, authors: 290, texts: 5}
    blogs: {corpus: blogs, authors: 500, texts: 50}
    lyrics: {corpus: lyrics, authors: 45, texts: 1000}
  benchmark_corpus: reddit
  uar_authors: 1400
