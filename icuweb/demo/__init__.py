"""A living ward to try icuweb on, fed through the same services as a real one."""
