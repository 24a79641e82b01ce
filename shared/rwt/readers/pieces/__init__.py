"""Reading one large table in pieces, into shards, so that no process holds the whole graph.

Everything here goes from bytes to bytes. How they travel is the cluster's business.

1. **Survey** (`surveying`). The layout is decided once, the files are cut into pieces, and a
   sample of the ids gives the **splitters**: shard `i` has the ids from splitter `i - 1` up to `i`.
2. **Read** (`letters`). Each piece goes through the row loop that one process uses,
   and sends each row to the shards of both its ends.
3. **Review** (`surveying`). A piece can't know what came before it. So its report is checked
   against the others, and a piece that began inside a quoted field is read again.
4. **Build** (`shards`). Each shard runs the usual builder on its rows. An edge is in the lists of
   both its ends, so a shard knows which of its nodes each other shard has as neighbours. It sends
   that shard a **border**, which marks those nodes.
5. **Finish** (`shards`). From the borders, neighbours get the numbers that they have in the whole
   graph. The lists are then those of `load_graph`.
"""
