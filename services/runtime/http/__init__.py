"""A worker's HTTP port, and asking other workers' shards."""
