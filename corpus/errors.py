class Unreadable(Exception):
    """A file can't be used as text. The message says why, and follows the file's name."""
