"""How a creature moves."""
