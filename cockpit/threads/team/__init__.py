"""A thread whose agents are on several hosts: who leads it, what a host admits, and mail between them."""
