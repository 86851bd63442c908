"""A teacher's lessons, in a data folder that no study file runs: pupils are its participants, and days its sessions."""
