"""A lab kiosk: one local server that takes participants through a study and keeps every take."""
