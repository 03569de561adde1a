"""The graph of nodes, described once, and the two launchers that start it."""
