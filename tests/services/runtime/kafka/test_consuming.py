import struct

import crc32c
from aiokafka import TopicPartition
from aiokafka.consumer.fetcher import READ_COMMITTED
from aiokafka.record.memory_records import MemoryRecords
from tamis_services.runtime.kafka.consuming import PartitionRecords


def test_a_transaction_marker_that_compaction_has_emptied_is_passed_over():
    transactional_and_control, producer, no_records = 0x30, 7, 0
    body = struct.pack(">hiqqqhii", transactional_and_control, 0, 0, 0, producer, 0, -1, no_records)
    batch = struct.pack(">qiibI", 41, len(body) + 9, 0, 2, crc32c.crc32c(body)) + body
    records = PartitionRecords(TopicPartition("t", 0), MemoryRecords(batch), [], 41, None, None, True, READ_COMMITTED)
    assert list(records) == []
    assert records.next_fetch_offset == 42
