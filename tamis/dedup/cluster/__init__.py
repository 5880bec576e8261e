"""From scored pairs to entities, and from entities to golden records."""
