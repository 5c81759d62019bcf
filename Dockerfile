FROM python:3.11-slim-bookworm AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/icuweb UV_PYTHON_DOWNLOADS=never UV_NO_CACHE=1
WORKDIR /source
# The libraries first, so that a change to icuweb does not install them again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project
COPY . .
RUN uv sync --locked --no-dev --no-editable

FROM python:3.11-slim-bookworm
# libgomp1 is LightGBM's OpenMP.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 10001 icuweb \
    && useradd --uid 10001 --gid icuweb --home-dir /tmp --no-create-home icuweb \
    && install --directory --owner icuweb --group icuweb --mode 700 /var/lib/icuweb
COPY --from=build /opt/icuweb /opt/icuweb
ENV PATH=/opt/icuweb/bin:$PATH ICUWEB_HOME=/var/lib/icuweb PYTHONUNBUFFERED=1
USER 10001:10001
EXPOSE 8000
CMD ["icuweb", "run", "web", "--bind", "0.0.0.0:8000"]
