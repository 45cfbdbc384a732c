"""The operator's own hand on an artifact: changes, lifecycle moves, comments, and the record of them."""
