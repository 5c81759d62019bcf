DEFAULT_TERMS = 20
# Past these a table is no longer something a person adds up.
MAX_TERMS = 100
MAX_BAND_POINTS = 99

# What the builder offers.
SIZES = (3, 5, 8, 10, 12, 15, 20, 25, 30, 40)
VARIABLE_SETS = ("apache2", "saps2", "sofa", "lods")
TABLE_METHODS = ("score-table", "logit-omp")
