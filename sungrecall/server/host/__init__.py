"""The same study for many browsers at once, each with its own microphone. Start at `server.py`.

page ─ WebSocket ─ `relay.py` ─ `transfer.py` ─ `browser_source.py` ─ the kiosk's steps, on a thread for each
"""
