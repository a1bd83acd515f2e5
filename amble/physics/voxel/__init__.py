"""The voxel engine: a lattice of beams, stepped with SIMD lanes."""
