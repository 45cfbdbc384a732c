"""Commands for mail, channels and file reservations."""
