# The papers' experiments as published. They need GPUs and your own copies of the corpora: put those under
# data/paper/ or edit the paths. book/manual/study.md describes them, and book/departures.md what still differs.
#
# iur_dataset    LUAR's Reddit set: https://cs.jhu.edu/~noa/data/reddit.tar.gz
# raw_all        The Million User Dataset: https://drive.google.com/file/d/16YgK62cpe0NC7zBvSF_JxosOozG-wxou/view
#                Its request form: https://forms.gle/TRga2LANBf4Zfo6W9
#                Of both, only the comments' ids are public now, so the text must come from a copy that you hold.
# reddit_5m      Not published: make it from your copy of Pushshift's dumps.
# raw_amazon     Amazon Reviews 2018, by request: https://nijianmo.github.io/amazon/index.html#files
# pan_paragraph  PAN 2020's large set, by request: https://zenodo.org/record/3724096
#                https://github.com/LLNL/LUAR has the scripts that split these two.
# weiboscope     https://doi.org/10.25442/hku.16674565
# cds            datasets/cds in https://drive.google.com/drive/folders/12ImHH2kJKw1Vs3rDUSRytP3DZYcHdsZw
#                STRAP's original paraphraser is paraphraser_gpt2_large there.
# reuters21578   Its SGML files. The corpus named `reuters` is the same, and is fetched for you.
# spgc           The Standardized Project Gutenberg Corpus: https://github.com/pgcorpus/gutenberg
# blogs          The Blog Authorship Corpus: https://u.cs.biu.ac.il/~koppel/BlogCorpus.htm
# universal-sentence-encoder  Unpack the SavedModel of https://tfhub.dev/google/universal-sentence-encoder/4
profile: paper
profile_values:
  # Wang et al.
  domains:
    Reddit: &reddit-100k {corpus: data/paper/iur_dataset, split: files}
    Amazon: &amazon {corpus: data/paper/raw_amazon, split: files}
    fanfic: &fanfic {corpus: data/paper/pan_paragraph, split: files}
    Weibo: {corpus: data/paper/weiboscope, split: time, hints: {min_documents: 50, max_documents: 1000}}
  # The masking experiments train on the smallest Reddit set, and the paraphrasing ones on a million authors.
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

  # Terreau et al.
  corpora:
    Gutenberg: {corpus: data/paper/spgc, authors: 664, texts: 10, exact: true}
    blogs: {corpus: data/paper/blogs, authors: 500, texts: 50, exact: true}
    lyrics: {corpus: lyrics, authors: 45, texts: 1000000}  # Every verse.
  encoders: {USE: data/paper/universal-sentence-encoder}
  content_info_epochs: 100
  doc2vec_epochs: 100
