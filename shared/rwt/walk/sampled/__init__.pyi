from . import exchange as exchange
from . import rates as rates
from . import threads as threads
