"""`python -m sungrecall`."""

from sungrecall.cli.main import main

if __name__ == "__main__":
    main()
