"""Governed learning, joined to the threads: where overrides come from, and how rules reach and leave the agents."""
