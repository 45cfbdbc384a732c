class PaneError(Exception):
    """tmux or an agent CLI can't do what was asked. The message names the cause and the fix."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
