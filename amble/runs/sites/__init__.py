"""Where trials are scored: on this machine's threads, on its GPU, or on a Dask cluster."""
