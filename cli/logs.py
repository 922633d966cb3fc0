import logging

from cli.settings import Settings


def start_logging(settings: Settings) -> None:
    layout = "%(asctime)s %(levelname)s %(name)s: %(message)s"
    logging.basicConfig(level=settings.log_level, format=layout)
    logging.getLogger("alembic").setLevel(logging.WARNING)
