from .results import Ranking as Ranking
from .shuffling import shuffles as shuffles
