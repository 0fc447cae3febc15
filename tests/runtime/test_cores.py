import pytest
import torch

from stylelib.devices import map_batches


@pytest.fixture
def two_cores():
    before = torch.get_num_threads()
    torch.set_num_threads(2)
    yield
    torch.set_num_threads(before)


def test_results_keep_their_order_and_torch_gets_its_cores_back(two_cores):
    assert map_batches(lambda batch: batch**2, range(20)) == [batch**2 for batch in range(20)]
    with pytest.raises(ZeroDivisionError):
        map_batches(lambda batch: 1 / batch, [1, 0, 2])
    assert torch.get_num_threads() == 2
