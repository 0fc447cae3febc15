import os

import pytest
from hypothesis import settings

from stylelib.corpora._nltk_data import nltk_folder

settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _fresh_cache(tmp_path_factory):
    """Tests share the downloads of the real cache, but none of its results."""
    from stylelib.text._spacy import DEFAULT_TAGGER, _locate

    homes = [str(nltk_folder("brown").parent.parent), os.environ.get("NLTK_DATA", "")]
    package = _locate(DEFAULT_TAGGER).parent
    cache = tmp_path_factory.mktemp("cache")
    (cache / "spacy").mkdir()
    (cache / "spacy" / DEFAULT_TAGGER).symlink_to(package)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLELIB_CACHE", str(cache))
        patch.setenv("NLTK_DATA", os.pathsep.join(filter(None, homes)))
        import nltk

        patch.setattr(nltk.data, "path", [homes[0], *nltk.data.path])
        yield
