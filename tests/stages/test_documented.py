import json
import re
from pathlib import Path

from tamis.stages.protocol import Topic
from tests.stages.topics import schema

PAGE = Path(__file__).parents[2] / "docs" / "topics.md"


def test_every_example_of_a_message_follows_its_schema():
    examples = dict(re.findall(r"```json (\S+)\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL))
    assert examples.keys() == set(Topic) - {Topic.MAPPED, Topic.SUMMARIES, Topic.DEAD_LETTER}
    for topic, block in examples.items():
        for message in re.split(r"\n(?=\{)", block):
            schema(topic).validate(json.loads(message))
