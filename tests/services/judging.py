"""What must hold of a pipeline's output, and how good it is."""

from collections import Counter, defaultdict
from math import comb


def pair_f1(found, truth):
    """F1 over pairs of records, given each record's entity as found and in truth."""
    both, ours, theirs = _pairs(found, truth)
    return 2 * both / (ours + theirs)


def adjusted_rand(found, truth):
    both, ours, theirs = _pairs(found, truth)
    chance = ours * theirs / comb(len(found), 2)
    return (both - chance) / ((ours + theirs) / 2 - chance)


def _pairs(found, truth):
    groupings = ([(found[key], truth[key]) for key in found], found.values(), [truth[key] for key in found])
    return [sum(comb(size, 2) for size in Counter(labels).values()) for labels in groupings]


def as_published(message):
    """A clean message's flat record before correction."""
    return message["fields"] | {change["field"]: change["original"] for change in message["changes"]}


def assert_revisions_count_up(history):
    revisions = {}
    for key, message in history:
        if message is None:
            assert revisions.pop(key, None), f"{key} was deleted twice"
        else:
            assert message["revision"] == revisions.get(key, 0) + 1, f"{key} skipped or repeated a revision"
            revisions[key] = message["revision"]


def assert_entities_agree(clean, entities):
    members = defaultdict(set)
    for key, message in clean.items():
        members[message["entity"]].add(key)
    live = {id: entity for id, entity in entities.items() if "merged_into" not in entity}
    assert live.keys() == members.keys()
    for id, entity in live.items():
        assert entity["member_count"] == len(members[id])
        assert set(entity["members"]) <= members[id]
