"""What the API accepts. Each is well above what a hospital sends."""

MAX_BODY_BYTES = 8 << 20
MAX_ROWS = 10_000
MAX_NESTING = 50
MAX_NUMBER = 1e18
# 300 a second. A thousand beds sending 2,000 values a second, ten at a time, make 200.
MAX_REQUESTS_PER_MINUTE = 18_000
