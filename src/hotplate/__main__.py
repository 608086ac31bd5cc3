import sys

from hotplate.cli import main

sys.exit(main())
