"""The error that bad input raises."""


class InputError(ValueError):
    """A mistake in what the user gave. The message names the file, the place and the cause."""
