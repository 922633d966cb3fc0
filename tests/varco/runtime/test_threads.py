import os
import subprocess
import sys

import pytest

from tests.support.sandbox import environment

pytestmark = pytest.mark.slow

PROBE = """
import os, sys, threading
from varco.runtime.threads import prepare_for_threads
os.sched_setscheduler(0, getattr(os, sys.argv[1]), os.sched_param(0))
prepare_for_threads()
threading.Thread(target=lambda: print(os.sched_getscheduler(0))).start()
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Linux's own policies")
@pytest.mark.parametrize(
    ("given", "then"), [("SCHED_OTHER", "SCHED_BATCH"), ("SCHED_IDLE", "SCHED_IDLE")]
)
def test_threads_get_the_batch_policy_unless_the_operator_chose_another(given, then):
    printed = subprocess.check_output([sys.executable, "-c", PROBE, given], env=environment())
    assert int(printed) == getattr(os, then)
