"""The one way in which commands write into a user's folder. Start at `folder.py`."""

from sungrecall.output.aside import is_folder_aside, set_aside
from sungrecall.output.folder import PRIVATE, Output, begins_like

__all__ = ["PRIVATE", "Output", "begins_like", "is_folder_aside", "set_aside"]
