"""What a creature is: voxel and jointed bodies, brains, and their files."""
