"""`python -m gmmviz` is the same as `gmmviz`."""

import sys

from gmmviz.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
