"""Invented data with known answers, for trying Tamis out and for measuring it."""

from tamis.generate.clouds import points
from tamis.generate.customers import records

__all__ = ["points", "records"]
