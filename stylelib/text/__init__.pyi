from ._distilled import COPY_PENALTY as COPY_PENALTY
from ._distilled import distillation_pairs as distillation_pairs
from ._distilled import distillation_steps as distillation_steps
from ._features import style_features as style_features
from ._masking import mask as mask
from ._masking import masked_share as masked_share
from ._masking import token_shares as token_shares
from ._paraphrasing import paraphrase as paraphrase
from ._schemas import Schema as Schema
from ._schemas import labelled_schemas as labelled_schemas
from ._schemas import schema_name as schema_name
from ._surface import flatten as flatten
from ._window import Window as Window
from ._window import each_document as each_document

# isort: split
# Private: for stylelib's other packages.
from ._distilled import DISTILLED as DISTILLED
from ._distilled import DISTILLED_BASE as DISTILLED_BASE
from ._distilled import DISTILLED_PAIRS as DISTILLED_PAIRS
from ._missing import tagger_command as tagger_command
from ._paraphrase_files import is_paraphrase_file as is_paraphrase_file
from ._paraphrase_files import read_paraphrases as read_paraphrases
from ._schemas import PERTLE as PERTLE
from ._schemas import TERTLE as TERTLE
from ._schemas import as_schema as as_schema
from ._spacy import DEFAULT_TAGGER as DEFAULT_TAGGER
from ._words import words as words
