from . import pairs as pairs
