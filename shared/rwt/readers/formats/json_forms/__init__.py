"""JSON and JSON Lines, in their many shapes."""
