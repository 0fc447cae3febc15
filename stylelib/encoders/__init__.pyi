from ._baselines import CharacterNgrams as CharacterNgrams
from ._content_info import content_info as content_info
from ._episodes import Encoder as Encoder
from ._loading import load_encoder as load_encoder
from ._ngram_doc2vec import ngram_doc2vec as ngram_doc2vec
from ._training import train_uar as train_uar
from ._uar import UAR as UAR
