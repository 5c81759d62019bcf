"""What the other settings are read from."""

from pathlib import Path

import environ

env = environ.Env()

# templates/ and static/ sit beside the packages, in the checkout and in the wheel alike.
BASE_DIR = Path(__file__).resolve().parents[2]
