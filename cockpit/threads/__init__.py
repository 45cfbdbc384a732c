"""Research threads: starting one, composing prompts, taking in replies, rounds, publishing, evidence, experiments."""
