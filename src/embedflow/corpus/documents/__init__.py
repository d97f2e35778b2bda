"""Manuscripts as their authors save them: Word, PDF, LaTeX and plain text."""
