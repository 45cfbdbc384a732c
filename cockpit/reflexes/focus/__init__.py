"""Focus: cuts long output to its relevant lines, verbatim."""
