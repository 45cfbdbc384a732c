"""Routine judgments made beside an agent. docs/reference/reflexes.md is the manual."""
