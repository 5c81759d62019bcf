import time


def wait_until(condition, *, seconds=120, every=0.05):
    """Poll until `condition()` is true, and return its value. The limit only ends a test that has hung."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still false after {seconds} s: {condition}"
        time.sleep(every)
    return value
