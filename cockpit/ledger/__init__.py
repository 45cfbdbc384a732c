"""Signed, hash-chained events and their stores. Knows no feature; docs/ledger.md gives the format."""
