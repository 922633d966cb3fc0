"""The schema, a module for each subject. A test holds the migrations equal to it."""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import MetaData

from gateway.store.tables.columns import metadata


def whole_schema() -> MetaData:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return metadata
