"""The voxel engine on a CUDA GPU: a block of threads for each body, a thread for each voxel."""
