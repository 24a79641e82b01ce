"""A folder of parts, as one table."""
