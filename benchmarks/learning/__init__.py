"""How well and how fast cadences are learned."""
