"""Talking to the brokers: connections, topics, consuming and producing."""
