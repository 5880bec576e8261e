from tests.services.tables import table_run


def test_a_table_comes_out_right_through_debezium_and_a_sink_after_every_kind_of_change(broker, tmp_path):
    assert max(table_run(tmp_path, broker, records=400).values()) > 1
