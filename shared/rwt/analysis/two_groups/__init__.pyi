from .results import Ranking as Ranking
