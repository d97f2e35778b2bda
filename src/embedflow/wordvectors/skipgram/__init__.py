"""The skip-gram trainer: its kernel, and the rounds that make it reproducible."""
