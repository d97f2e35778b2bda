"""Articles as things to use: their table, their vectors, and their nearest neighbours."""
