# NLTK's corpora and small pretrained models. These are the notebooks' own defaults.
profile: starter
