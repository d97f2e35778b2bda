"""A batch's answers, beside the user's own rows."""
