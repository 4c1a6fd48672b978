"""Sessions as folders, zips and reports, and back again."""

from .importing import import_session
from .writing import export_session

__all__ = ["export_session", "import_session"]
