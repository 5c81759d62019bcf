def samples_in(text):
    """Prometheus's text format, as values by `name{labels}`."""
    lines = (line.rpartition(" ") for line in text.splitlines() if not line.startswith("#"))
    return {name: float(value) for name, _, value in lines}
