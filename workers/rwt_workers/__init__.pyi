from . import app as app
from . import process as process
