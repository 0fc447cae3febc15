from ._baselines import CharacterNgrams as CharacterNgrams
from ._chapter_baselines import load_baselines as load_baselines
from ._content_info import content_info as content_info
from ._episodes import Encoder as Encoder
from ._loading import load_encoder as load_encoder
from ._ngram_doc2vec import ngram_doc2vec as ngram_doc2vec
from ._settings import UARSettings as UARSettings
from ._training.train import train_uar as train_uar
from ._uar import UAR as UAR

# isort: split
# Private: for stylelib's other packages.
from ._baselines import BurrowsDelta as BurrowsDelta
from ._baselines import RandomVectors as RandomVectors
from ._chapter_baselines import labelled_baselines as labelled_baselines
from ._episodes import unit as unit
from ._function import Function as Function
from ._function import encoder_label as encoder_label
from ._function import is_function as is_function
from ._names import split_name as split_name
from ._ties import ahead as ahead
from ._uar import require_room as require_room
from ._use import is_saved_model as is_saved_model
from ._use import saved_model_command as saved_model_command
