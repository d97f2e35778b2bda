"""A seeded harness that breaks real runs, and checks that the next plain run mends everything."""
