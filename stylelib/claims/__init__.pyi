from .claim import all_claims as all_claims
from .claim import first_verdicts as first_verdicts
from .claim import reported as reported
from .claim import tally as tally
from .claim import verdicts as verdicts
