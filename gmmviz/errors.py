"""The one exception that users are meant to see."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message says what, where and what to do, in plain words."""
