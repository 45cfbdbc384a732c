"""The operations of a workgroup, joined to its thread's roster, rounds, artifact and evidence.

`reading`, `writing` and `membership` are what a member does. `lifecycle` and `handoffs` are what a controller does.
Each takes the lab, the thread and the name of who acts, and returns JSON.
"""
