"""The error that commands print without a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message says what was found and what to do."""
