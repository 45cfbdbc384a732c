"""Signed, hash-chained events and their stores. Knows no feature; docs/formats.md gives the format."""
