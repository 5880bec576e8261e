"""Blocking: finding the few stored records that are worth comparing with a given one."""
