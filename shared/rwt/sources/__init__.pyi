from . import sketching as sketching
from .listing import named_sources as named_sources
from .storage import is_collection_file as is_collection_file
