from .attributing import BAR as BAR
from .attributing import attribute_texts as attribute_texts
from .attributing import decide as decide
from .explaining import Explanation as Explanation
from .explaining import explain as explain
from .lineup import Lineup as Lineup
from .lineup import Writer as Writer
from .methods import COUNTS as COUNTS
from .methods import View as View
from .verifying import likelihood_ratios as likelihood_ratios
from .verifying import verify as verify

# isort: split
# Private: for stylelib's other packages.
from .attributing import attribute_command as attribute_command
from .attributing import held_out_works as held_out_works
from .verifying import verify_command as verify_command
