"""Sound in, notes and live verdicts out. Internal: import `sungrecall` instead."""
