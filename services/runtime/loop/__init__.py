"""The transactional batch loop, and the state that it commits and restores."""
