"""Commands that work on a pipeline's topics and then end."""
