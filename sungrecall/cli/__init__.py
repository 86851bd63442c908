"""The command line. Modules here import the engine inside their commands, so `--help` stays quick."""
