# The papers' numbers. All are their authors'; none is a result of this project.
#   wang-*:    Wang et al. (2023), "Can Authorship Representation Learning Capture Stylistic Features?"
#   terreau-*: Terreau, Gourru and Velcin (2021), "Writing Style Author Embedding Evaluation"
#   pan14-*:   Stamatatos et al. (2014), "Overview of the Author Identification Task at PAN 2014"

wang-figure-2:  # MRR, mean of three trainings
  columns: [train, test, unmasked, pertle-grande, pertle-lite, pertle-xtra-lite]
  rows:
    - [Reddit, Reddit, 0.360, 0.277, 0.329, null]
    - [Reddit, Amazon, 0.452, 0.468, 0.481, null]
    - [Reddit, fanfic, 0.258, 0.234, 0.251, null]
    - [Amazon, Reddit, 0.123, 0.108, 0.117, null]
    - [Amazon, Amazon, 0.636, 0.542, 0.612, null]
    - [Amazon, fanfic, 0.219, 0.220, 0.219, null]
    - [fanfic, Reddit, 0.069, 0.057, 0.076, 0.086]
    - [fanfic, Amazon, 0.205, 0.271, 0.308, 0.303]
    - [fanfic, fanfic, 0.434, 0.383, 0.446, 0.459]

wang-model:  # UAR's weights above its token vectors, counted from the architecture that they describe
  columns: [layers, weights]
  rows:
    - [6, 43318016]

wang-anova:  # Whether the schema matters at p < 0.01, from their §5.1
  columns: [train, test, significant]
  rows:
    - [Reddit, Reddit, true]
    - [Reddit, Amazon, true]
    - [Reddit, fanfic, true]
    - [Amazon, Reddit, true]
    - [Amazon, Amazon, true]
    - [Amazon, fanfic, false]
    - [fanfic, Reddit, true]
    - [fanfic, Amazon, true]
    - [fanfic, fanfic, true]

wang-figure-9:  # MRR, mean of three trainings
  columns: [train, test, unmasked, tertle-grande, tertle-lite]
  rows:
    - [Reddit, Reddit, 0.360, 0.345, 0.342]
    - [Reddit, Amazon, 0.452, 0.460, 0.459]
    - [Reddit, fanfic, 0.258, 0.253, 0.267]
    - [Amazon, Reddit, 0.123, 0.144, 0.142]
    - [Amazon, Amazon, 0.636, 0.615, 0.637]
    - [Amazon, fanfic, 0.219, 0.252, 0.257]
    - [fanfic, Reddit, 0.069, 0.040, 0.085]
    - [fanfic, Amazon, 0.205, 0.104, 0.277]
    - [fanfic, fanfic, 0.434, 0.306, 0.416]
    - [Weibo, Weibo, 0.559, 0.434, 0.537]

wang-table-1:
  columns: [domain, encoder, Orig, Para, Δ]
  rows:
    - [fanfic, UAR, 0.325, 0.139, 0.186]
    - [fanfic, SBERT, 0.203, 0.167, 0.036]
    - [Reddit, UAR, 0.263, 0.026, 0.237]
    - [Reddit, SBERT, 0.043, 0.026, 0.017]
    - [Amazon, UAR, 0.266, 0.025, 0.241]
    - [Amazon, SBERT, 0.165, 0.069, 0.096]

wang-table-2:  # "whole episodes" is the MRR of their footnote 3
  columns: [encoder, authors, whole episodes, Orig, Para, Δ]
  rows:
    - [UAR19, 100K, 0.482, 0.188, 0.019, 0.169]
    - [UAR, 1M, 0.592, 0.263, 0.026, 0.237]
    - [UAR23, 5M, 0.682, 0.293, 0.032, 0.261]

wang-table-4:  # Shares of tokens; "proper nouns" is the share of nouns, from their §5.2
  columns: [domain, pertle-grande, pertle-lite, proper nouns]
  rows:
    - [Reddit, 0.438, 0.177, 0.22]
    - [Amazon, 0.445, 0.186, 0.20]
    - [fanfic, 0.425, 0.147, 0.35]
    - [Weibo, 0.436, 0.170, null]

wang-figure-6:  # Kendall's τ, from their §6.4
  columns: [domain, τ]
  rows:
    - [fanfic, -0.092]
    - [Reddit, -0.019]
    - [Amazon, -0.015]

terreau-table-2:
  columns: [authors, accuracy, coverage error]
  rows:
    - [10, 0.96, 1.04]
    - [50, 0.88, 1.80]
    - [100, 0.79, 2.28]

terreau-table-4:
  columns: [encoder, accuracy, coverage error]
  rows:
    - [Content-Info, 0.81, 1.32]
    - [SBERT, 0.76, 1.38]
    - [USE, 0.74, 1.43]
    - [Ngram Doc2Vec, 0.73, 1.44]

# Mean MSE by family. Gutenberg's rows other than USE are read from the radar chart in the authors'
# repository, and are good to about 0.01.
terreau-tables-5-7:
  columns: [corpus, encoder, letters, numbers, structural, punctuation, function_words, tag, ner, indexes]
  rows:
    - [Lyrics, USE, 0.78, 0.84, 0.56, 0.73, 0.93, 0.43, 0.58, 0.32]
    - [Lyrics, Content-Info, 0.81, 1.08, 0.78, 0.96, 0.94, 0.98, 0.99, 0.90]
    - [Lyrics, Ngram Doc2Vec, 1.00, 1.07, 1.01, 1.01, 1.04, 1.00, 0.99, 0.98]
    - [Lyrics, SBERT, 0.79, 1.12, 0.77, 0.97, 0.94, 0.97, 0.96, 0.82]
    - [Gutenberg, USE, 0.61, 0.86, 0.34, 0.59, 0.65, 0.45, 0.65, 0.27]
    - [Gutenberg, Content-Info, 0.67, 0.88, 0.54, 0.675, 0.71, 0.645, 0.74, 0.50]
    - [Gutenberg, Ngram Doc2Vec, 0.63, 0.88, 0.51, 0.585, 0.68, 0.59, 0.71, 0.45]
    - [Gutenberg, SBERT, 0.67, 0.90, 0.405, 0.62, 0.71, 0.51, 0.69, 0.32]
    - [Blogs, USE, 0.67, 0.83, 0.45, 0.78, 0.81, 0.63, 0.80, 0.38]
    - [Blogs, Content-Info, 0.80, 0.85, 0.62, 0.92, 0.87, 0.90, 0.93, 0.70]
    - [Blogs, Ngram Doc2Vec, 0.77, 0.88, 0.67, 0.78, 0.84, 0.82, 0.86, 0.67]
    - [Blogs, SBERT, 0.68, 0.85, 0.48, 0.80, 0.85, 0.66, 0.82, 0.41]

pan14-overall:  # Stamatatos et al. (2014), AUC × c@1 over the test problems of all six corpora
  columns: [system, AUC × c@1]
  rows:
    - [winner, 0.490]
    - [baseline, 0.325]

pan14-problems:  # How many test problems each corpus had
  columns: [corpus, problems]
  rows:
    - [Dutch essays, 96]
    - [Dutch reviews, 100]
    - [English essays, 200]
    - [English novels, 200]
    - [Greek articles, 100]
    - [Spanish articles, 100]
