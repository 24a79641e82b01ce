"""Submitting work to an rwt cluster, and the command line."""
