"""The commands, one a module. Start at `main.py`. Each imports the engine inside itself, so `--help` stays quick."""
