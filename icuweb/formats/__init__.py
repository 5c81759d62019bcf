"""How pages write dates and times. Django looks for these by language."""
