from .statistics import graph_statistics as graph_statistics
