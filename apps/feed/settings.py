"""Settings of the API's libraries. Plain data, so that the project's settings can import it."""

from apps.feed import limits

REST_FRAMEWORK = {"NON_FIELD_ERRORS_KEY": "body"}

SPECTACULAR_SETTINGS = {
    "TITLE": "icuweb feed",
    "DESCRIPTION": f"""
Send admissions and measurements as they happen, and read the predictions made from them.

**Tokens.** Data staff make them on the Feed page. Send one as `Authorization: Bearer icuweb_…`.

**Rows** are judged one by one. A row that breaks the schema is listed under `set_aside` in an answer of 200,
and the others are stored.

**Times** are ISO 8601. Without an offset they are in the site's time zone. Times in the future are refused.

**Retries** are harmless: a body that was taken before changes nothing, except that rows set aside then are
tried again. To repeat an earlier body on purpose, send it with a new `Idempotency-Key`.

**Limits:** {limits.MAX_BODY_BYTES >> 20} MB and {limits.MAX_ROWS:,} rows a request, JSON nested
{limits.MAX_NESTING} deep, {limits.MAX_REQUESTS_PER_MINUTE:,} requests a minute per token.
""",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SORT_OPERATIONS": False,
    "SORT_OPERATION_PARAMETERS": False,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
