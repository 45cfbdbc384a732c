"""Commands that verify, seal, back up and redact the ledger."""
