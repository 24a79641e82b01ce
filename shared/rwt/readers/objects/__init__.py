"""Graphs that are objects in memory."""
