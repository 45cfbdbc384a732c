"""The lab's documents: what the ledger holds of them, and the index over them."""
