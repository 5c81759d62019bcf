class InputError(Exception):
    """A refusal for the user to read: one sentence that names the cause and, if there is one, the fix."""
