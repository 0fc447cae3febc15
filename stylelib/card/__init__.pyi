from ._audit import audit as audit
from ._report_card import ReportCard as ReportCard

# isort: split
# Private: for stylelib's other packages.
from ._command import audit_command as audit_command
from ._results import Card as Card
from ._sample import draw_sample as draw_sample
