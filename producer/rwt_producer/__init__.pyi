from .client import Client as Client
from .job import Job as Job
