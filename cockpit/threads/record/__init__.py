"""A thread looked back on: its history, a replay, its report and its proofs."""
