"""What a creature is: voxel bodies and their files."""
