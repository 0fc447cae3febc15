"""How much of a corpus Wang's experiments need, and how much they take."""

from stylelib.errors import StylelibError

EPISODE_LENGTH = 16
# One episode for the query and one for the target.
MIN_DOCUMENTS = 2 * EPISODE_LENGTH
MIN_AUTHORS = 20
TRAINING_DOCUMENTS = 48
# A bootstrap of fewer items gives intervals that are far too narrow.
LEAST_ITEMS = 10


def check_limit(training_documents: int) -> None:
    if 0 < training_documents < EPISODE_LENGTH:
        raise StylelibError(
            f"Training needs two episodes an author: set training_documents to {EPISODE_LENGTH} or more, or "
            "to 0 for all."
        )


def both_ends(documents: list[str], limit: int) -> list[str]:
    """At most `limit` documents, or all if that is 0, so taken that an author is still seen at two times."""
    if not limit or len(documents) <= limit:
        return documents
    return documents[: limit // 2] + documents[limit // 2 - limit :]
