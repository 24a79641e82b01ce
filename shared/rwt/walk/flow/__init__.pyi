from . import exchange as exchange
from . import labels as labels
from . import packs as packs
from . import summary as summary
from . import threads as threads
from . import views as views
