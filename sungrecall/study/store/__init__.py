"""The data folder: its database, and a recording of each take. Start at `folder.py` and `schema.sql`."""
