"""From a file to its bytes and text."""
