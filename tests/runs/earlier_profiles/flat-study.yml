format_version: 1
profile: study
domains:
  Reddit: {corpus: reddit, train: 1400, validation: 200, test: 800}
  reviews: {corpus: reviews, train: 1200, validation: 200, test: 600}
  fiction: {corpus: fiction, train: 120, validation: 30, test: 100}
  Weibo: {corpus: weibo, train: 300, test: 300, split: time}
controls: true
paraphrased_queries: 200
references: {mrpc: 1000, strap-pairs: 11000}
author_counts: [150, 450, 1400]
style_corpus: cds
topic_corpus: reuters
documents_per_label: 1000
corpora:
  Gutenberg: {corpus: gutenberg, authors: 290, texts: 5}
  blogs: {corpus: blogs, authors: 500, texts: 50}
  lyrics: {corpus: lyrics, authors: 45, texts: 1000}
benchmark_corpus: reddit
uar_authors: 1400
