"""What every service shares: the transactional batch loop, topics, metrics and health."""
