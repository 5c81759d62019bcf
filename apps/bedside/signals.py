from django.dispatch import Signal

# Sent inside each scoring batch's transaction, with `records`, `view`, `stay_keys`, `versions` and `now`,
# so that the apps above the bedside work from the same reading of the same data.
stays_scored = Signal()
