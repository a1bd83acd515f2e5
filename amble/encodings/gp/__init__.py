"""Genetic programming, after Koza 1992: trees for voxel bodies and for formulas."""
