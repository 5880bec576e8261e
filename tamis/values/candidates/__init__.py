"""The pairs of a spelling and a centre that are worth weighing."""
