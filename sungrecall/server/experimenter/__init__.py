"""The experimenter's pages, which a kiosk and a host share. Start at `routes.py`."""
