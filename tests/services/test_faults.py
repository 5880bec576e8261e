from tests.services.faults import LEAST_F1, fault_run


def test_a_pipeline_that_is_broken_in_mid_stream_ends_as_an_undisturbed_one_does(tmp_path):
    assert fault_run(tmp_path, records=8000, faults=8, seed=1) >= LEAST_F1
