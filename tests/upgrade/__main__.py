"""Makes the sample of the present schema, in place of any that it has."""

import logging
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.store.core.database import Database
from gateway.store.maintenance import installation
from tests.support import history
from tests.support.world import START, World
from tests.upgrade.kept import FOLDER, Sample

# The history has a webhook that fails, on purpose.
logging.disable(logging.WARNING)
with TemporaryDirectory() as folder:
    file = Path(folder, "varco.db")
    url = f"sqlite:///{file}"
    with closing(Database(url)) as db:
        installation.prepare(db, "live", START)
        with db.read() as tx:
            version = tx.exec_driver_sql("SELECT version_num FROM alembic_version").scalar_one()
    with closing(World(url)) as world:
        history.fill(world)
    Sample(version).keep(file, history.portrait(url))
print(f"Kept sample {version} in {FOLDER}")
