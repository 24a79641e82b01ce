"""Named signatures: building and storing them, search, groups and features."""
