"""Trajectory to frames to video, with no display or GL."""
