"""Work on finished runs: comparisons, evolvability, interpolation and landscapes."""
