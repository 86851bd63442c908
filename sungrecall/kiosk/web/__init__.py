"""The server, its routes and its pages. Start at `server.py`."""
