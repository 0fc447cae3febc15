from ._sample import audit_sample as audit_sample

# isort: split
# Private: for stylelib's other packages.
from ._command import audit as audit
