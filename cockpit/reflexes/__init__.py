"""Routine judgments made beside an agent. docs/reflexes.md is the manual."""
