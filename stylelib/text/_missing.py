"""Which taggers are not on this machine, found without the network."""

import importlib.util
from pathlib import Path

from stylelib import cache
from stylelib.errors import StylelibError
from stylelib.text import _spacy, _stanza


def tagger_command(name: str) -> str:
    """The command that downloads a tagger. It is empty if the tagger is here."""
    if language := _stanza.language_of(name):
        folder = _stanza.resources_folder()
        call = f"stanza.download('{language}', processors='{_stanza.PROCESSORS}')"
        return "" if _stanza.model_files(name) else f'python -c "import stanza; {call}"\nIt goes in {folder}.'
    if (Path(name) / "config.cfg").is_file():
        return ""
    if not _spacy.PIPELINE_NAME.fullmatch(name):
        raise StylelibError(
            "Give a spaCy pipeline's name or folder or, for masking, 'stanza' or 'stanza:LANG'."
        )
    here = importlib.util.find_spec(name) or (cache.folder() / "spacy" / name).is_dir()
    return "" if here else f"python -m spacy download {name}"
