"""The whole schema, from each subject's `tables`. A test checks that the migrations match it."""

from importlib import import_module
from pathlib import Path

from sqlalchemy import MetaData

from gateway.store.core.columns import metadata


def whole_schema() -> MetaData:
    for file in sorted(Path(__file__).parent.glob("*/tables.py")):
        import_module(f"{__package__}.{file.parent.name}.tables")
    return metadata
