#!/usr/bin/env python
"""Django's own commands, such as makemigrations and shell, on the database that icuweb uses."""

import sys

from django.core.management import execute_from_command_line

from icuweb.runtime import database

if __name__ == "__main__":
    with database(migrate=False):
        execute_from_command_line(sys.argv)
