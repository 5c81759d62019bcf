DEFAULT_TERMS = 20
# Past these a table is no longer something a person adds up.
MAX_TERMS = 100
MAX_BAND_POINTS = 99
