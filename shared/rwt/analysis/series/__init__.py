"""Change over time: cutting a series into snapshots, and finding what stands out."""
