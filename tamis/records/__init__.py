"""What files and streams agree on about a record: its limits, its identity, and decisions about it."""
