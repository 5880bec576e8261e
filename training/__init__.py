"""Makes the matcher that ships in the package. It is not installed."""
