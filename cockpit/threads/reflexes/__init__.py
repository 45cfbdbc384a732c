"""Joins the reflexes to agents: their hooks, their approvals and their prompts."""
