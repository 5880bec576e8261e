"""What a run writes: its tables, and the folder that holds them."""
