"""Breeding by eye: litters, the folder that keeps them, and the local page that shows them."""
