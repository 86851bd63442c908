"""One published or descriptive measure a file, with its definition and paper. Start at the one that you want."""
