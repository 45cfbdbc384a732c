"""The Gate: allow, ask or deny, before a tool runs. It only reads and judges; it runs nothing."""
