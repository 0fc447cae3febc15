# Each corpus's fingerprint, and the authors and rows that each filter leaves.
# Written by `python -m stylelib.corpora._study DIR`.
reddit:
  fingerprint: 99caeb41b33420d3
  counts:
    comments: {authors: 107225, rows: 576669}
    outside over-18 threads: {authors: 106911, rows: 574635}
    not deleted or removed: {authors: 106910, rows: 537573}
    by authors with 16 or more: {authors: 6120, rows: 270182}
    not by bots or templated accounts: {authors: 6088, rows: 268329}
    without quotations and own names: {authors: 6088, rows: 268176}
    without repeated texts: {authors: 6088, rows: 265180}
    by authors with 32 or more: {authors: 2428, rows: 186145}
reviews:
  fingerprint: a3fd4e6c89be9f40
  counts:
    reviews: {authors: 366543, rows: 811666}
    by authors with 16 or more: {authors: 4472, rows: 239003}
    without signatures and own names: {authors: 4472, rows: 238737}
    without repeated texts: {authors: 4472, rows: 238233}
    by authors with 32 or more: {authors: 2015, rows: 185933}
fiction:
  fingerprint: 4ff8a334ce68c78c
  counts:
    stories: {authors: 622, rows: 1659}
    by one named author: {authors: 605, rows: 1636}
    without second editions: {authors: 605, rows: 1635}
    paragraphs, without blurbs and notes: {authors: 605, rows: 245392}
    without repeated texts: {authors: 605, rows: 244731}
    by authors with 32 or more: {authors: 599, rows: 244569}
weibo:
  fingerprint: 8c40473d53485c51
  counts:
    posts: {authors: 374, rows: 544764}
    not made by an app: {authors: 373, rows: 474286}
    without forwarded chains: {authors: 373, rows: 470881}
    without captions and own names: {authors: 373, rows: 460707}
    without repeated texts: {authors: 373, rows: 449199}
    by authors with 32 or more: {authors: 355, rows: 448907}
gutenberg:
  fingerprint: dbf32325f73b7b3a
  counts:
    books in the two sets: {authors: 619, rows: 4031}
    by one named author: {authors: 606, rows: 4017}
    up to 10 each, without second editions: {authors: 605, rows: 1880}
    paragraphs, up to 300 a book: {authors: 605, rows: 509510}
    without repeated texts: {authors: 605, rows: 507568}
    by authors with 32 or more: {authors: 604, rows: 507554}
blogs:
  fingerprint: 1d31866cc3dc2425
  counts:
    posts by adults: {authors: 11080, rows: 445421}
    in files of 50 or more: {authors: 1889, rows: 329835}
    not empty: {authors: 1889, rows: 327027}
    without repeated texts: {authors: 1882, rows: 286162}
    by authors with 50 or more: {authors: 1712, rows: 283131}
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
