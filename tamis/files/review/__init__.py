"""The review page over an output folder."""
