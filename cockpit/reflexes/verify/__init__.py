"""Verify: reads what a tool really reported, and holds claims against it."""
