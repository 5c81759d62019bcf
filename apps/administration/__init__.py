"""The administrators' pages: users, units and the audit trail."""
