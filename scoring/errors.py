"""The one error that users see."""


class InputError(ValueError):
    """Something the user can put right. The message names the cause and, where there is one, the fix."""
