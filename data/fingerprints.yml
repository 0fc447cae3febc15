# Each corpus's fingerprint, and the authors and rows that each filter leaves.
# `stylelib data fetch` refuses a build that differs, and prints the entry that would accept it.
reddit:
  fingerprint: c97fcb1c4346d2a5
  counts:
    comments: {authors: 107225, rows: 576669}
    outside over-18 threads: {authors: 106911, rows: 574635}
    not deleted or removed: {authors: 106910, rows: 537573}
    by authors with 16 or more: {authors: 6120, rows: 270182}
    not by bots or templated accounts: {authors: 6087, rows: 268276}
    without quotations and signatures: {authors: 6087, rows: 268112}
    without repeated texts: {authors: 6087, rows: 265122}
    by authors with 32 or more: {authors: 2427, rows: 186090}
reddit-16:
  fingerprint: 65e1327fa31eab17
  counts:
    comments: {authors: 107225, rows: 576669}
    outside over-18 threads: {authors: 106911, rows: 574635}
    not deleted or removed: {authors: 106910, rows: 537573}
    not by bots or templated accounts: {authors: 6087, rows: 268276}
    without quotations and signatures: {authors: 6087, rows: 268112}
    without repeated texts: {authors: 6087, rows: 265122}
    by authors with 16 or more: {authors: 6047, rows: 264553}
reviews:
  fingerprint: 853007efcffe40d2
  counts:
    reviews: {authors: 366543, rows: 811666}
    by authors with 16 or more: {authors: 4472, rows: 239003}
    without signatures: {authors: 4472, rows: 238772}
    without repeated texts: {authors: 4472, rows: 238239}
    by authors with 32 or more: {authors: 2015, rows: 185935}
reviews-16:
  fingerprint: 59e99781eff36dab
  counts:
    reviews: {authors: 366543, rows: 811666}
    without signatures: {authors: 4472, rows: 238772}
    without repeated texts: {authors: 4472, rows: 238239}
    by authors with 16 or more: {authors: 4461, rows: 238095}
fiction:
  fingerprint: 09cbe6b2a9f30a6a
  counts:
    stories: {authors: 622, rows: 1659}
    by one named author: {authors: 605, rows: 1636}
    without second editions: {authors: 605, rows: 1635}
    paragraphs, without blurbs and notes: {authors: 605, rows: 245403}
    without repeated texts: {authors: 605, rows: 244742}
    by authors with 32 or more: {authors: 599, rows: 244580}
weibo:
  fingerprint: f459b57558610ebb
  counts:
    posts: {authors: 374, rows: 544764}
    not made by an app: {authors: 373, rows: 470291}
    without forwarded chains: {authors: 373, rows: 466886}
    without captions and own names: {authors: 373, rows: 457875}
    without repeated texts: {authors: 373, rows: 446619}
    by authors with 32 or more: {authors: 354, rows: 446316}
gutenberg:
  fingerprint: 0dde512becffc64d
  counts:
    books in the two sets: {authors: 618, rows: 4031}
    by one named author: {authors: 605, rows: 4017}
    up to 10 each, without second editions: {authors: 604, rows: 1875}
    paragraphs, up to 300 a book: {authors: 604, rows: 508010}
    without reprinted paragraphs: {authors: 604, rows: 505707}
    without repeated texts: {authors: 604, rows: 505705}
    by authors with 32 or more: {authors: 603, rows: 505691}
fiction-and-novels:
  fingerprint: 08c3f05d11042237
  counts:
    paragraphs of stories: {authors: 605, rows: 245403}
    paragraphs of novels: {authors: 488, rows: 270181}
    both, without novelists who share a story writer's surname: {authors: 969, rows: 447037}
    without repeated texts: {authors: 969, rows: 446376}
    by authors with 32 or more: {authors: 962, rows: 446200}
blogs:
  fingerprint: 7b705eba9dc8e9bc
  counts:
    posts by adults: {authors: 11080, rows: 445421}
    in files of 50 or more: {authors: 1889, rows: 329835}
    not empty: {authors: 1889, rows: 327027}
    without copies and team blogs: {authors: 1882, rows: 286162}
    without signatures: {authors: 1882, rows: 286159}
    without repeated texts: {authors: 1882, rows: 286156}
    by authors with 50 or more: {authors: 1711, rows: 283076}
lyrics:
  fingerprint: 83628ccfa0e1fb35
  counts:
    lines: {authors: 46, rows: 160635}
    one file an artist: {authors: 45, rows: 157483}
    without labels and notes: {authors: 45, rows: 156437}
    without repeated texts: {authors: 45, rows: 115742}
    by authors with 32 or more: {authors: 45, rows: 115742}
cds:
  fingerprint: 2df9170fb3a2232b
  counts:
    sentences: {rows: 11000}
strap-pairs:
  fingerprint: e6d29bee85bf3716
  counts:
    pairs: {rows: 11000}
reuters:
  fingerprint: aee9b4a1c82d7a4d
  counts:
    articles with a body: {rows: 19043}
    with one topic: {rows: 8654}
    without repeated texts: {rows: 8563}
mrpc:
  fingerprint: ad84ab5d4f7c816a
  counts:
    pairs: {rows: 5801}
stel:
  fingerprint: b02b980ec424af5a
  counts:
    tasks: {rows: 500}
federalist:
  fingerprint: bbce4b88fb8e1402
  counts:
    papers: {rows: 85}
    without the joint ones: {rows: 82}
bibles:
  fingerprint: 98fb12f8ac2e2f97
  counts:
    verses: {authors: 7, rows: 216838}
    without the Psalms: {authors: 7, rows: 200367}
    in chapters that all number alike: {authors: 7, rows: 188202}
disguises:
  fingerprint: a9fe0bc188ef108b
  counts:
    sentences: {authors: 45, rows: 19740}
    without samples that span two works: {authors: 45, rows: 16265}
news:
  fingerprint: 01ce90b5146096ff
  counts:
    articles: {authors: 50, rows: 5000}
    without repeated texts: {authors: 50, rows: 4999}
    by authors with 32 or more: {authors: 50, rows: 4999}
pan14:
  fingerprint: 2593c090027da313
  counts:
    problems: {rows: 1442}
    texts: {rows: 4857}
