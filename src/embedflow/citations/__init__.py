"""Cited references: what they name, and which of the corpus's journals they cite."""
