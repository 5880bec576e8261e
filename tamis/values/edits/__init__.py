"""The edits that turn one spelling into another."""
