from .collection_plot import heat_map as heat_map
from .curve_plot import MAX_NAMED_CURVES as MAX_NAMED_CURVES
from .curve_plot import cooling_curves as cooling_curves
from .figures import picture_format as picture_format
from .figures import save_figure as save_figure
from .node_plot import odd_nodes as odd_nodes
from .paper_plot import experiments as experiments
from .timeline_plot import timeline as timeline
