from .card import ReportCard as ReportCard
from .card import audit as audit
from .card import audit_arguments as audit_arguments
from .trial import AuditOptions as AuditOptions
