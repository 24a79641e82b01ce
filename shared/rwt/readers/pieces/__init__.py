"""Reading one large table in pieces, into shards, so that no process holds the whole graph.

Everything here goes from bytes to bytes. How they travel is the cluster's business.

1. **Survey** (`surveying`). The layout is decided once, the files are cut into pieces, and a
   sample of the ids gives the **splitters**: shard `i` has the ids from splitter `i - 1` up to `i`.
2. **Read** (`reading`, `letters`). Each piece sends each edge to the shards of both its ends.
3. **Review** (`reviewing`). A piece can't know what came before it. So its report is checked
   against the others, and a piece that began inside a quoted field is read again.
4. **Build** (`shards`). Each shard merges its arcs into lists. Arcs are symmetric, so it knows
   unasked which of its nodes each other shard has as neighbours, and tells it.
5. **Finish** (`shards`). The shards' reports add up to the graph's, and neighbours get the numbers
   that they have in the whole graph. The lists are then those of `load_graph`.
"""
