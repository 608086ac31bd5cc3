import sys

from tests.failover.harness import main

sys.exit(main())
