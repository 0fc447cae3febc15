# NLTK's corpora and small pretrained models. These are the notebooks' own defaults.
format_version: 1
profile: starter
