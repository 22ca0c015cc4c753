"""`python -m restprov`."""

import sys

from restprov.cli.main import main

sys.exit(main())
