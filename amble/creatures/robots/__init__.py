"""Other programs' voxel robots, and bodies that people type. docs/robot-files.md has the rules."""
