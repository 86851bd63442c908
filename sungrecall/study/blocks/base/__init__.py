"""What block types are built from. Start at `block.py`."""
