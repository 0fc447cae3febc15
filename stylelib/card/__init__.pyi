from .card import ReportCard as ReportCard
from .card import audit as audit
from .card import audit_arguments as audit_arguments
from .tests import AuditOptions as AuditOptions

# isort: split
# Private: for stylelib's other packages.
from .card import report_folder as report_folder
