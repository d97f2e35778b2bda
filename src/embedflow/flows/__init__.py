"""The Prefect flows, the server, and the Dask cluster's lifetime."""

import threading

# Prefect imports a deployment's flow in a thread that soon ends.
if threading.current_thread() is not threading.main_thread():
    from embedflow.flows.processes import load_allocators

    load_allocators()
