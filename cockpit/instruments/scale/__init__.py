"""The scale check: reads a calculation with a parser of its own, and works it out with units."""
