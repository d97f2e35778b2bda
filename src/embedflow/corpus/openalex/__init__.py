"""A corpus from the OpenAlex API: seeded samples of journals, with their true sizes and facts."""
