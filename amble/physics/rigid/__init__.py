"""Jointed creatures: one episode loop, and two engines that only move the boxes."""
