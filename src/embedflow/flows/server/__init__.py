"""Prefect's server, and the deployments that `serve` keeps on it."""
