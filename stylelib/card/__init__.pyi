from ._encoders import AuditedEncoder as AuditedEncoder
from ._encoders import load_audited as load_audited
from ._findings import axes_findings as axes_findings
from ._findings import edit_findings as edit_findings
from ._findings import quality_findings as quality_findings
from ._findings import radar_findings as radar_findings
from ._findings import sample_findings as sample_findings
from ._results import Card as Card
from ._sample import audit_sample as audit_sample

# isort: split
# Private: for stylelib's other packages.
from ._command import audit as audit
