from .edge_lists import aligned as aligned
from .edge_lists import usual_edges as usual_edges
from .ranking import compare_edges as compare_edges
