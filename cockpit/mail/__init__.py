"""Mail: messages in the ledger, and the folders through which agents send and read them."""
