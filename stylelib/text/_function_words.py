"""The function words: NLTK's 179 English stop words, pinned because later releases of its data add more."""

_PLAIN = """about above after again against ain all am an and any are aren as at be because been before being
    below between both but by can couldn did didn do does doesn doing don down during each few for from
    further had hadn has hasn have haven having he her here hers herself him himself his how if in into is isn
    it its itself just ll ma me mightn more most mustn my myself needn no nor not now of off on once only or
    other our ours ourselves out over own re same shan she should shouldn so some such than that the their
    theirs them themselves then there these they this those through to too under until up ve very was wasn we
    were weren what when where which while who whom why will with won wouldn you your yours yourself
    yourselves"""
_CONTRACTED = """aren't couldn't didn't doesn't don't hadn't hasn't haven't isn't it's mightn't mustn't
    needn't shan't she's should've shouldn't that'll wasn't weren't won't wouldn't you'd you'll you're
    you've"""

FUNCTION_WORDS = tuple(sorted([*_PLAIN.split(), *_CONTRACTED.split()]))
# The eight single letters count towards the overall rate, but have no feature of their own.
STOP_WORDS = frozenset([*FUNCTION_WORDS, *"adimosty"])
