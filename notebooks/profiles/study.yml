# Real authors from public repositories, with a compact UAR. See book/manual/study.md.
profile: study
profile_values:
  # `skip` passes over the authors on whom an earlier study was tested or UAR's settings were chosen.
  domains:
    Reddit: {corpus: reddit-16, train: 4000, pool: 5021, validation: 200, test: 826, skip: 1600}
    reviews: {corpus: reviews-16, train: 2400, pool: 3046, validation: 200, test: 1215, skip: 800}
    fiction: {corpus: fiction-and-novels, train: 470, pool: 592, validation: 50, test: 320}
    Weibo: {corpus: weibo, split: time}
  width: 256
  sbert: sentence-transformers/paraphrase-distilroberta-base-v1
  schemas: [pertle-xtra-lite, pertle-lite, pertle-grande, pertle-lite-pseudowords, pertle-grande-pseudowords]
  controls: true

  shortcut_backbone: sentence-transformers/paraphrase-distilroberta-base-v1
  shortcut_authors: 128

  paraphraser: flan-t5-small-distilled-from-strap
  bertscore_model: FacebookAI/roberta-base
  paraphrased_queries: 450
  domain_queries: {Reddit: 750}
  references: {mrpc: 1000, strap-pairs: 2000}
  author_counts: [150, 800, 4000]

  style_corpus: cds
  topic_corpus: reuters
  documents_per_label: 1000

  corpora:
    Gutenberg: {corpus: gutenberg, authors: 290, texts: 10}
    blogs: {corpus: blogs, authors: 500, texts: 50}
    lyrics: {corpus: lyrics, authors: 45, texts: 1000}
  validation_authors: {Gutenberg: 120, blogs: 60}
  regression_sbert: sentence-transformers/all-MiniLM-L6-v2
  topic_seeds: 5
  content_info_epochs: 5  # `epochs` chooses these two.
  doc2vec_epochs: 2

  candidate_corpora:
    news: {corpus: news, least: 50, known: 40, validation: 20}
    reviews: {corpus: reviews, least: 48, known: 40, validation: 110, authors: 220}
    Reddit comments: {corpus: reddit, least: 48, known: 40, validation: 110, authors: 220}
    novels: {corpus: gutenberg, least: 3, known: 3, words: 5000, dialogue: 0.3, validation: 82}
    blog posts: {corpus: blogs, least: 48, known: 40, validation: 0, authors: 110}  # Only tested.
  candidate_counts: [2, 4, 10, 50]
  drawn_candidates: 24
  verification_corpus: pan14

  style_steps: 1000
  feature_authors: 60
  topic_domain: reviews
  story_domain: fiction
  book_corpus: gutenberg
  # In the sources, these share a surname and an initial with a writer of two works in `fiction`, or could not be traced.
  book_writers_left_out: [gutenberg-0020, gutenberg-0027, gutenberg-0084, gutenberg-0112, gutenberg-0114,
    gutenberg-0127, gutenberg-0141, gutenberg-0146, gutenberg-0170, gutenberg-0244, gutenberg-0246,
    gutenberg-0306, gutenberg-0328, gutenberg-0347, gutenberg-0348, gutenberg-0351, gutenberg-0430,
    gutenberg-0449, gutenberg-0452, gutenberg-0455, gutenberg-0479, gutenberg-0500, gutenberg-0588]
  unseen_corpus: blogs
  unseen_authors: 200
  parallel_corpus: bibles

  benchmark_corpus: reddit
  benchmark_paraphraser: google/flan-t5-base

  uar_authors: 4000
  edited_queries: 100
