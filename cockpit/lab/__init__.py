"""Finds a lab, loads its configuration, and opens its ledger and index."""
