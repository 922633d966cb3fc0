from contextlib import closing

import pytest

from tests.simulation.database import FaultyDatabase


@pytest.fixture(scope="session")
def faulty_db(tmp_path_factory):
    with closing(FaultyDatabase(tmp_path_factory.mktemp("simulation"))) as db:
        yield db
