from .attributing import attribute_texts as attribute_texts
from .explaining import Explanation as Explanation
from .explaining import explain as explain

# isort: split
# Private: for stylelib's other packages.
from .attributing import attribute_command as attribute_command
from .candidates import held_out_works as held_out_works
