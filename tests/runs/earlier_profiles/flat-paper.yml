format_version: 1
profile: paper
domains:
  Reddit: &reddit-100k {corpus: data/paper/iur_dataset, split: files}
  Amazon: &amazon {corpus: data/paper/raw_amazon, split: files}
  fanfic: &fanfic {corpus: data/paper/pan_paragraph, split: files}
  Weibo: {corpus: data/paper/weiboscope, split: time, hints: {min_documents: 50, max_documents: 1000}}
paraphrase_domains:
  Reddit: &reddit-1m {corpus: data/paper/raw_all, split: files}
  Amazon: *amazon
  fanfic: *fanfic
growing_domains:
  Reddit 100K: *reddit-100k
  Reddit 1M: *reddit-1m
  Reddit 5M: {corpus: data/paper/reddit_5m, split: files}
backbone: &sbert sentence-transformers/paraphrase-distilroberta-base-v1
sbert: *sbert
backbone_layers: 6
trained_layers: 6
chinese_backbone: hfl/chinese-bert-wwm
chinese_layers: 12
recipe: paper
training_documents: 0
chunk_documents: 512
tagger: stanza
schemas: [pertle-xtra-lite, pertle-lite, pertle-grande]
paraphraser: filco306/gpt2-base-style-paraphraser
bertscore_model: FacebookAI/roberta-large
paraphrased_queries: 1000000  # All of them.
references: {mrpc: 3900}  # All of it: 3,900 pairs are paraphrases, and fewer are not.
style_corpus: data/paper/cds
topic_corpus: data/paper/reuters21578
documents_per_label: 10000
corpora:
  Gutenberg: {corpus: data/paper/spgc, authors: 664, texts: 10, exact: true}
  blogs: {corpus: data/paper/blogs, authors: 500, texts: 50, exact: true}
  lyrics: {corpus: lyrics, authors: 45, texts: 1000000}  # Every verse.
encoders: {USE: data/paper/universal-sentence-encoder}
content_info_epochs: 100
doc2vec_epochs: 100
