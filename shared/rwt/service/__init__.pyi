from . import messages as messages
from . import results as results
from . import store as store
