"""Notes in, numbers out: no audio, files, threads or clocks. Start at `scores.py`. Internal: import `sungrecall`."""
