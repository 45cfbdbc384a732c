"""What makes a lab's ledger worth something to others: seals, proofs, anchors, keys and archives."""
