"""Cleaning files: the run, its output folder and its state."""
