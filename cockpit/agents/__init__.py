"""The roster, prompt queues, receipts and approvals."""
