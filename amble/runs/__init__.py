"""An experiment: its settings, the evolution loop, its store and its films."""
