"""The errors that carry a message for the user."""

from embedflow.characters import printable


class _Message(Exception):
    def __str__(self) -> str:
        """It may quote names from the user's files, and ends up in terminals and logs."""
        return printable(super().__str__())


class InputError(_Message):
    """A mistake in the input or the settings. The message says how to mend it."""


class Unsuitable(_Message):
    """The corpus lacks what a stage needs, so the stage and its dependants are left out."""


class Cancelled(Exception):
    """The run was told to stop."""
