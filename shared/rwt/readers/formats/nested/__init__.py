"""Formats of nested elements: GraphML, GEXF and GML."""
