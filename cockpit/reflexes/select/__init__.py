"""Select: chooses the tools, skills and method cards that a task needs."""
