from ._papers import reported as reported
from ._verdicts import verdicts as verdicts

# isort: split
# Private: for stylelib's other packages.
from ._claim import Claim as Claim
from ._claim import Parts as Parts
from ._verdicts import CLAIMS as CLAIMS
