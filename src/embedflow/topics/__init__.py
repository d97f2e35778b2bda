"""Topics of the articles, and what follows from them: growth, drift, overlap and gaps."""
