import pytest

from stylelib import StylelibError
from stylelib.corpora import growing_sets

SPEC = {"corpus": "brown-imaginative", "train": 5, "test": 2}


def test_the_sets_are_samples_of_the_first_domain_or_domains_of_their_own(brown):
    assert list(growing_sets(brown, [], {})) == [10, 20, 40]
    assert list(growing_sets(brown, [30, 3], {})) == [3, 30]
    sets = growing_sets(brown, [], {"large": SPEC | {"train": 9}, "small": SPEC})
    assert [(size, domain.name) for size, domain in sets.items()] == [(5, "small"), (9, "large")]


@pytest.mark.parametrize(
    ("counts", "domains", "message"),
    [([3], {"a": SPEC}, "empty one"), ([], {"a": SPEC, "b": SPEC}, "same number of training authors")],
)
def test_mistakes(brown, counts, domains, message):
    with pytest.raises(StylelibError, match=message):
        growing_sets(brown, counts, domains)
