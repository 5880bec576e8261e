"""What a person should know about a run before trusting it. None of it is an error."""
