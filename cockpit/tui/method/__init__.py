"""The dialogs behind the method's actions."""
