from .cutting import CutSnapshots as CutSnapshots
