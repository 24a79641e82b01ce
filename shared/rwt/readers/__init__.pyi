from .formats.binary import save_graph as save_graph
from .loading import Reading as Reading
from .loading import load_graph as load_graph
from .loading import read_graph as read_graph
from .loading import read_stream as read_stream
from .members import collection_members as collection_members
from .members import tu_labels as tu_labels
from .tables.timed import read_timed_edges as read_timed_edges
