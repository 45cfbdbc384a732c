"""Where the lab's memory meets its threads: who may see what, what publishing keeps, and what agents are told."""
