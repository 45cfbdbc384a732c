"""Documents, anchors and the Tantivy index. Knows nothing of agents."""
