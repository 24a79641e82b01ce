"""The Celery workers of an rwt cluster. Start one with `rwt worker`."""
