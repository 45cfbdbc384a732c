"""A thread's workgroup: its members, their entries, and the bounded context that each is given."""
