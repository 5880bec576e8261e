"""JSON Schemas of the public topics and of the configuration."""
