"""The Kafka services of Tamis."""
