"""One web app over `study/`. Start at `app.py`. `kiosk/` and `host/` say who may come in, and whence the sound."""
