"""Browsers that Browser Use or Lexmount runs for us."""

from .api import Cloud, CloudError
from .backend import missing_keys, open_cloud, orphaned_browsers, save_keys, stop_orphaned_browsers

__all__ = [
    "Cloud",
    "CloudError",
    "missing_keys",
    "open_cloud",
    "orphaned_browsers",
    "save_keys",
    "stop_orphaned_browsers",
]
