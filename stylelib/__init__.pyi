from ._runtime.errors import StylelibError as StylelibError
from .corpora import read_corpus as read_corpus
from .encoders import load_encoder as load_encoder
from .measures import bertscore as bertscore
from .measures import probe as probe
from .measures import ranks as ranks
from .text import mask as mask
from .text import style_features as style_features
