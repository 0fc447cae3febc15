from .author_embeddings import content_info as content_info
from .author_embeddings import ngram_doc2vec as ngram_doc2vec
from .baselines import CharacterNgrams as CharacterNgrams
from .encoder import Encoder as Encoder
from .loading import load_baselines as load_baselines
from .loading import load_encoder as load_encoder
from .settings import Recipe as Recipe
from .settings import UARSettings as UARSettings
from .training.train import train_uar as train_uar
from .uar import UAR as UAR

# isort: split
# Private: for stylelib's other packages.
from .baselines import VectorFile as VectorFile
from .encoder import ahead as ahead
from .encoder import unit as unit
from .loading import BASELINES as BASELINES
from .loading import is_function as is_function
from .loading import labelled_baselines as labelled_baselines
from .loading import load_encoders as load_encoders
from .loading import split_name as split_name
from .sentence import is_saved_model as is_saved_model
from .sentence import saved_model_command as saved_model_command
from .uar import require_room as require_room
