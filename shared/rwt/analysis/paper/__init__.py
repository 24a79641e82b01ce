"""The experiments of the paper that defines the method."""
