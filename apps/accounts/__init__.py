"""Hospitals, units, users, who may see what, and the audit trail."""
