"""The graph, and the build function of each box in it."""
