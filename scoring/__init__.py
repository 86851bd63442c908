"""Notes in, numbers out. Internal: import `sungrecall` instead."""
