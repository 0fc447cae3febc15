from ._masking_findings import control_findings as control_findings
from ._masking_findings import grid_findings as grid_findings
from ._masking_findings import schema_findings as schema_findings
from ._papers import reported as reported
from ._verdicts import verdicts as verdicts

# isort: split
# Private: for stylelib's other packages.
from ._claim import Claim as Claim
from ._claim import Parts as Parts
from ._masking_findings import kept_in_paper as kept_in_paper
from ._verdicts import CLAIMS as CLAIMS
