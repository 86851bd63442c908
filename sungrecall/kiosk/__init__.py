"""A study that runs unattended in a browser. Start at `state.py`; what participants are given is in `blocks/`."""
