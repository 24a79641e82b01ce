"""What differs between graphs that share ids."""
