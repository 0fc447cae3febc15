"""The training sets of the UARs that Wang et al. train on more and more authors (§6.5)."""

from collections.abc import Mapping, Sequence
from typing import Any

from stylelib.corpora._domains import Domain, DomainSpec, load_domains
from stylelib.errors import StylelibError


def growing_sets(
    first: Domain, author_counts: Sequence[int], growing_domains: Mapping[str, DomainSpec], **options: Any
) -> dict[int, Domain]:
    """Each UAR's number of training authors, smallest first, with the domain that they are drawn from.

    Those are `growing_domains`, loaded with `load_domains`'s `options`, or else samples of `first`.
    """
    if not growing_domains:
        counts = author_counts or [max(2, first.training_authors // part) for part in (4, 2, 1)]
        return dict.fromkeys(sorted(counts), first)
    if author_counts:
        raise StylelibError(
            "`author_counts` and `growing_domains` both say what the growing UARs train on: empty one."
        )
    # One at a time, so that each is checked for training authors and for English.
    domains = [load_domains({name: spec}, **options)[0] for name, spec in growing_domains.items()]
    sets = {domain.training_authors: domain for domain in domains}
    if len(sets) < len(domains):
        raise StylelibError(
            "Two of `growing_domains` have the same number of training authors: give each its own `train`."
        )
    return dict(sorted(sets.items()))
