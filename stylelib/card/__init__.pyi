from ._attribution.attributing import attribute_texts as attribute_texts
from ._attribution.explaining import Explanation as Explanation
from ._attribution.explaining import explain as explain
from ._audit import audit as audit
from ._report_card import ReportCard as ReportCard

# isort: split
# Private: for stylelib's other packages.
from ._attribution.command import attribute_command as attribute_command
from ._command import audit_command as audit_command
from ._encoders import AuditedEncoder as AuditedEncoder
from ._encoders import load_audited as load_audited
from ._results import Card as Card
from ._sample import draw_sample as draw_sample
