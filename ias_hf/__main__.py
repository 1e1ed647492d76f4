"""`python -m ias_hf`, the same as `ias`."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
