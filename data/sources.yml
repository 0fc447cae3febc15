# The study's corpora, as pinned commits on GitHub. Most are third parties' copies of their creators' work.
#
# A corpus takes the files under `folder` that match `patterns` and are smaller than 4 MiB. `files` and
# `megabytes` count those. `sha256` is the hash of their `sha256sum` lines, with paths from `folder`, in the
# order of the paths. fingerprints.yml records what is built from them.

reddit: &reddit
  title: comments from eight college subreddits
  creators: Emory NLP
  terms: None stated; Reddit's terms apply. Some writers may be minors, so publish no text and no names.
  repositories:
    - name: emorynlp/reddit-college
      commit: 86b4acbf92d8c2c8642bba91be93acacdb8b95fb
      folder: dat
      patterns: ["*/*.json"]
      files: 36862
      megabytes: 341
      sha256: 59876a8857fe802b1f1a659b8ea3b5cce73bab809d4535d71b05e90453a972a3

reddit-16:
  <<: *reddit
  title: reddit, and the authors with 16 to 31 comments, who can only be trained on

reviews: &reviews
  title: IMDb film reviews
  creators: Pal, Barigidad and Mustafi 2020, doi:10.21227/zm1y-b270
  terms: None stated in this copy.
  repositories:
    - name: felipecrespi/Movie-Recommendation
      commit: 67eff69e9ee0392a2b74ace13e2019d6fdff5d08
      folder: data/2_reviews_per_movie_raw
      patterns: ["*.csv"]
      files: 1125
      megabytes: 1154
      sha256: 0e37ec8a3b51e0f51202d929ed76e20cdce145d951d4fbecc510366f00be023a

reviews-16:
  <<: *reviews
  title: reviews, and the authors with 16 to 31 reviews, who can only be trained on

fiction:
  title: short stories from Project Gutenberg
  creators: Project Gutenberg, gathered by A. Francis
  terms: Public domain in the US.
  repositories:
    - &stories
      name: xenotaur/LCATS
      commit: 6d7535d6272623e2542437fc72affb97d3832cd4
      folder: corpora/mass_quantities
      patterns: ["*/story.json"]
      files: 1659
      megabytes: 51
      sha256: 8efbd020fcbb51913228318a0edb1e26040980557ca99ee159e92c35974f04d5

weibo:
  title: posts from public Weibo timelines
  creators: The accounts' owners, in a crawl published by heyauri
  terms: Weibo's terms apply.
  repositories:
    - name: heyauri/zombie-blog
      commit: 3c6449aa116d5b78145ac32591e9305c7e4e7c0c
      folder: weibo
      patterns: ["*/*.csv"]
      files: 374
      megabytes: 203
      sha256: 67648333e1f980a85709cda352ee8c299634fc9256d0075360c2e95440b73a00

gutenberg:
  title: books from Project Gutenberg
  creators: Project Gutenberg; the first set was gathered by Lahiri 2014
  terms: Public domain in the US.
  repositories:
    - name: LuEE-C/FewShotAuthorClassificationMetaLearning
      commit: 4c84f818a17dc19b592dbcd0fa004f2c6df8116a
      folder: Gutenberg/txt
      patterns: ["*___*.txt"]
      files: 3035
      megabytes: 1176
      sha256: 9e76b79ac3879732ceb0378ff53d192904629bb5d094e28759920a9ab5d1a98b
    - &novels
      name: JalajVora/Text-Analytics-with-Multi-Class-and-Imbalanced-Learning
      commit: 235bfe2dd0645dad7ba162f48edf137e8f772f01
      folder: dataset_Gutenberg_Corpus-subset_English_Fiction_1k
      patterns: ["master996.csv", "*/*-content.html"]
      files: 1080
      megabytes: 463
      sha256: 76dce86bf91cbe89b5e41b00d068b0c48d682f7e934ebb23d6b9952a9cb3414f

fiction-and-novels:
  title: fiction, and the novels of gutenberg's second set by other authors
  creators: Project Gutenberg; the stories were gathered by A. Francis
  terms: Public domain in the US.
  repositories: [*stories, *novels]

blogs:
  title: the adults of the Blog Authorship Corpus
  creators: Schler, Koppel, Argamon and Pennebaker 2006
  terms: Non-commercial research only.
  repositories:
    - name: julialu/ling-380-final-project
      commit: bb310e63a84da08fe2feee2556b5a1a7d7fa36ae
      folder: data
      patterns: ["[234]0s/*.xml"]
      files: 11080
      megabytes: 529
      sha256: e0f7c3bd16f69f4c453730a1680e0ed17c995fbf04e994d3b457a687930d1950

lyrics:
  title: song lyrics and verse
  creators: The artists, gathered by P. Mooney for Kaggle
  terms: Copyrighted, so publish no text.
  repositories:
    - name: TheoKhayat/LyricsMathViz
      commit: c66d81dffbea2979a9d1c72611a429b3600b36c7
      folder: data
      patterns: ["*.txt"]
      files: 46
      megabytes: 6
      sha256: 7375f34180c35555cdac94f16983f94b948637740229302841385c541a4d5b68

cds:
  title: samples of the 11 styles of the Corpus of Diverse Styles
  creators: Krishna, Wieting and Iyyer 2020
  terms: Each text keeps the terms of its source.
  repositories:
    - name: martiansideofthemoon/style-transfer-paraphrase
      commit: a7056305494ae6e713666da1592c2696775828ab
      folder: data_samples
      patterns: ["*.txt"]
      files: 11
      megabytes: 0.9
      sha256: a67c12f2fcda720506485f3b2be2962aa872b7a64b509dba6380ad95d87b669a

strap-pairs:
  title: STRAP's own paraphrases of the CDS samples
  creators: Krishna, Wieting and Iyyer 2020
  terms: Each text keeps the terms of its source.
  repositories:
    - name: martiansideofthemoon/style-transfer-paraphrase
      commit: a7056305494ae6e713666da1592c2696775828ab
      folder: outputs/cds
      patterns: ["from_*_1000.html"]
      files: 11
      megabytes: 14
      sha256: 6021bba5a0ebf0b80f52879b113aa0f31d42dc359f232b02990302edf813d446

reuters:
  title: Reuters-21578 articles with one topic
  creators: Reuters, gathered by Lewis 1997
  terms: Research only.
  repositories:
    - name: colibri17/TextCategorization
      commit: b6c2ca3d46a2540843400890792e5165448b4516
      folder: reuters21578
      patterns: ["reut2-*.sgm"]
      files: 22
      megabytes: 28
      sha256: 5bec75d5d0ea78bd0420929769e3781f6e309db349fe0e8c86609277ac882df3

mrpc:
  title: the Microsoft Research Paraphrase Corpus
  creators: Dolan and Brockett 2005
  terms: Non-commercial use only.
  repositories:
    - name: wasiahmad/paraphrase_identification
      commit: 88b208d0d094ab945d2401d9393531be1fec0076
      folder: dataset/msr-paraphrase-corpus
      patterns: ["msr_paraphrase_train.txt", "msr_paraphrase_test.txt"]
      files: 2
      megabytes: 1.5
      sha256: ee0ba9e217cb00806e46ea69943bd57d87c9f9bc0dd218a0e3cbb0bb6089cdcc

stel:
  title: STEL's tasks on characteristics of style
  creators: Wegmann and Nguyen 2021
  terms: MIT. STEL's tasks on dimensions need permission and are not used.
  repositories:
    - name: nlpsoc/STEL
      commit: e52f0521df53bd57c9ecafda16e7f2d6966a9993
      folder: Data/STEL/characteristics
      patterns: ["*.tsv"]
      files: 4
      megabytes: 0.3
      sha256: 41f1d92abbeb252b48d5faa7c45e650d14c462c838f0c6f66be84254f39540fa

federalist:
  title: the Federalist papers, with the twelve disputed ones under the author "disputed"
  creators: Hamilton, Madison and Jay, in the copy of K. Imai's Quantitative Social Science
  terms: Public domain.
  repositories:
    - name: kosukeimai/qss
      commit: ec72eba3e94628aeb22909de5baf38d14aae5c78
      folder: DISCOVERY/federalist
      patterns: ["fp*.txt"]
      files: 85
      megabytes: 1.2
      sha256: ae56fa586cd2e00adcc6672673430237394fd770b0c292f8bd9177006f3fef94

bibles:
  title: seven English translations of the Bible, verse by verse
  creators: Carlson, Riddell and Rockmore 2018, doi:10.1098/rsos.171920
  terms: None stated. The copy's eighth translation, LEB, is in copyright and is left out.
  repositories:
    - name: keithecarlson/StyleTransferBibleData
      commit: 1c6c8eec242d496c40531d740cd0d57f5f195d05
      folder: Data/Bibles
      patterns: [ASV/*/*.txt, BBE/*/*.txt, DARBY/*/*.txt, DRA/*/*.txt, KJV/*/*.txt, WEB/*/*.txt, YLT/*/*.txt]
      files: 8323
      megabytes: 29.2
      sha256: 79a863e8fefc8eabc04760bbbbb26a35205288310fb8ce33baf804c4cd4ea5ba

disguises:
  title: 45 writers' ordinary prose, and essays in which each hides their style or imitates another's
  creators: Brennan, Afroz and Greenstadt 2012, doi:10.1145/2382448.2382450
  terms: The repository is under the BSD 3-clause licence. The writers' demographics are never read.
  repositories:
    - name: psal/jstylo
      commit: bdc5a9e79adb35795819de147bb21ce2908ae45d
      folder: jsan_resources/corpora/amt
      patterns: ["*/*_[0-9][0-9]_*.txt", "*/*_obfuscation.txt", "*/*_imitation_*.txt"]
      files: 793
      megabytes: 2.4
      sha256: 26344fe4cf09e2cdef7b0c7fec85d42f92c3edf59267ea480a6a056c2199315b

news:
  title: Reuter_50_50, which is 100 articles each by 50 reporters
  creators: Reuters; the selection from its corpus RCV1 is known as Reuter_50_50 or C50
  terms: None stated in this copy; the articles are Reuters', so use them for research only.
  repositories:
    - name: zpantovic/Reuter_50_50
      commit: cc6261d5b915f0d1b3f0979519c33d16e2012a18
      folder: data
      patterns: ["C50*/*/*.txt"]
      files: 5000
      megabytes: 16
      sha256: 0a120a7c254cb14f95dbf4d7d5f905454a420a6e41e3f539969d25a6d51c9a6d

pan14:
  title: PAN 2014's verification problems, in six corpora
  creators: Stamatatos et al. 2014, in M. Kestemont's copy
  terms: The repository is MIT; the texts are third parties'.
  repositories:
    - name: mikekestemont/ruzicka
      commit: 69871e2fd098c64abf0be6eec2f17ebb8a6122a1
      folder: data/2014
      patterns: ["*/*/truth.txt", "*/*/*/*.txt"]
      files: 4869
      megabytes: 48
      sha256: 83e3e9e7fa2a406b331221d692a97791f822070f573d5bb707f8fdbf39b82fea
