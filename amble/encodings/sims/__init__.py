"""The genome of Sims 1994, "Evolving Virtual Creatures": a graph of parts with circuits."""
