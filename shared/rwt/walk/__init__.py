"""The walk: one kernel, and the ways to run it on threads and on shards."""
