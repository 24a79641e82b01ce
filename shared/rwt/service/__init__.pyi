from . import messages as messages
from . import results as results
from . import server as server
