from . import groups as groups
from . import pairs as pairs
