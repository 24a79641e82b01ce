from .experiments import Trial as Trial
from .experiments import reproduce as reproduce
