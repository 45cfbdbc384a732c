"""The research protocol as pure functions: deltas, merge, lifecycles, lint and rendering."""
