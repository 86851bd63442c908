"""The teacher's studio: one page for a whole lesson. Start at `server.py`. Its page is in `../pages/studio/`."""
