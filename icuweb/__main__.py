import sys

from icuweb.cli import main

sys.exit(main())
