"""Many graphs as one stream: folders, globs, files of many graphs, and their names."""
