"""What is drawn: panels, bars and dialogs."""
