"""Errors that are meant for the caller. They show their message and no traceback."""


class Failed(Exception):
    """The work could not be done. Name the cause and the remedy."""


class InvalidInput(Failed):
    """The arguments are at fault. Name the one, and show a valid value."""


class NotFound(Failed):
    """The thing asked for does not exist."""


class Unanswered(BaseException):
    """A question has no answer yet, which ends the round. It is no `Exception`, so it passes `except Exception`."""
