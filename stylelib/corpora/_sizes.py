"""The least that Wang's experiments need of a corpus."""

EPISODE_LENGTH = 16
# One episode for the query and one for the target.
MIN_DOCUMENTS = 2 * EPISODE_LENGTH
MIN_AUTHORS = 20
