from .inputs import load_pair as load_pair
from .statistics import graph_statistics as graph_statistics
