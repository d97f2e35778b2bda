"""One typed model of the settings, and its loading."""
