"""From comparison vectors to chances: the trained matcher, what answers add to it, and the vetoes beside it."""
