from ._display import listed as listed
from ._display import say as say
from ._display import show_figure as show_figure
from ._domains import show_domains as show_domains
from ._figures import band_plot as band_plot
from ._figures import cross_plot as cross_plot
from ._figures import density_plot as density_plot
from ._figures import dot_plot as dot_plot
from ._figures import gradient_plot as gradient_plot
from ._figures import scatter_plot as scatter_plot
from ._forest import forest_plot as forest_plot
from ._grid import in_words as in_words
from ._grid import show_beside_paper as show_beside_paper
from ._grid import show_pooled as show_pooled
from ._grid import show_scores as show_scores
from ._radar import radar_plot as radar_plot
from ._tables import show_table as show_table
from ._verdicts import show_verdicts as show_verdicts

# isort: split
# Private: for stylelib's other packages.
from ._display import collected as collected
from ._display import show_html as show_html
from ._downloads import as_csv as as_csv
from ._highlights import show_highlights as show_highlights
from ._page import STYLE_SHEET as STYLE_SHEET
from ._page import Numbering as Numbering
from ._record import show_record as show_record
