"""From a graph to the record of its signature. Start with `pseudocode.py`, which is the paper's.

Every method in `methods.py` goes the same way, in one process and on a cluster:

1. **Plan.** `method.plan` fixes all that the walk needs of the whole graph, such as its thresholds.
2. **Walk.** Step 0 sends the walkers off, and each later step is one iteration. A step takes any
   range of nodes and gives a **tally** of whole numbers, so threads (`method.walk`) and shards
   (`method.step`) add up to the same bits. The kernels are in `sampled/` and `flow/`.
3. **Further runs.** If the first runs were too noisy, `method.further` plans more, once.
4. **Summary.** `method.summarise` turns the tallies into the curves of a `record`.

Small graphs take these steps many at a time, in the one compiled call of `flow/packs.py`.
"""
