"""Bodies that are grown by rules."""
