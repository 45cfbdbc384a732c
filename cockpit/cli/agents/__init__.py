"""Commands for agents, their prompts and their approvals."""
