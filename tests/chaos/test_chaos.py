import pytest

from tests.chaos.cluster import SET_UPS
from tests.chaos.faults import FAULTS
from tests.chaos.run import run_chaos


@pytest.mark.parametrize("set_up", SET_UPS)
def test_the_promise_holds_through_every_kind_of_fault(set_up, tmp_path):
    done, breaches = run_chaos(set_up, tmp_path, 300, len(FAULTS[set_up]), seed=0)
    assert breaches == []
    assert done["invoices acknowledged"] == 300
