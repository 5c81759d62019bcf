"""Backups that open on any PostgreSQL that icuweb supports, and in any later icuweb.

pg_dump's would not: its output is for servers at least as new as its own. So a backup holds only rows, and
the migrations that it names make their tables.
"""
