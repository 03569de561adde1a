"""Is this policy doing better than the one behind it? It knows no model, and serves any method."""
