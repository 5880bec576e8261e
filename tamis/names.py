"""Field names as people type them."""

import re


def loosely(name: str) -> str:
    """The name without case or what parts its words. A leading underscore counts: `_id` is not `id`."""
    return re.sub(r"(?<=.)[\s_-]+", "", name.strip().casefold())
