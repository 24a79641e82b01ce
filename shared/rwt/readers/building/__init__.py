"""From ids and their pairs to a graph."""
