"""What people do with signatures: search, group, follow over time, learn from and plot."""
