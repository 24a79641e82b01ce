"""Text as rows of fields, and fields as numbers."""
