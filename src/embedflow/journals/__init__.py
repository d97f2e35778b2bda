"""The journal study: split, content models, ranks, metrics and map."""
