from . import doctor as doctor
from . import stack as stack
from .backend import ClusterBackend as ClusterBackend
from .client import Client as Client
from .job import Job as Job
