"""Whether two sets of graphs differ, by how much, and in what."""
