"""Work across runs."""
