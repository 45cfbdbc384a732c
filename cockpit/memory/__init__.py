"""The lab's long-term memory: what was learned, by whom, on what evidence, and for how long it holds."""
