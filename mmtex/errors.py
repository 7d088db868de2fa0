"""What the commands print without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message says what was found and what to do."""


class Stopped(BaseException):
    """Training has saved its state and left, because a signal asked it to."""

    def __init__(self, signal_number: int, message: str) -> None:
        super().__init__(message)
        self.exit_status = 128 + signal_number
