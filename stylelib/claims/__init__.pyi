from ._benchmark_findings import benchmark_findings as benchmark_findings
from ._benchmark_findings import race_findings as race_findings
from ._masking_findings import control_findings as control_findings
from ._masking_findings import grid_findings as grid_findings
from ._masking_findings import schema_findings as schema_findings
from ._method_findings import settings_findings as settings_findings
from ._method_findings import shortcut_findings as shortcut_findings
from ._method_findings import training_findings as training_findings
from ._papers import reported as reported
from ._regression_findings import feature_findings as feature_findings
from ._regression_findings import probe_control_findings as probe_control_findings
from ._regression_findings import regression_findings as regression_findings
from ._rewriting_findings import disguise_findings as disguise_findings
from ._rewriting_findings import translation_findings as translation_findings
from ._style_findings import growing_findings as growing_findings
from ._style_findings import ladder_findings as ladder_findings
from ._style_findings import paraphrase_findings as paraphrase_findings
from ._style_findings import task_findings as task_findings
from ._verdicts import verdict_findings as verdict_findings
from ._verdicts import verdicts as verdicts

# isort: split
# Private: for stylelib's other packages.
from ._claim import Claim as Claim
from ._claim import Findings as Findings
from ._claim import Parts as Parts
from ._masking_findings import kept_in_paper as kept_in_paper
from ._verdicts import CLAIMS as CLAIMS
