"""The Dask cluster, on this machine or elsewhere."""
