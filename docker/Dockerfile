# From the repository's root:
#   docker build -f docker/Dockerfile -t datahub-freshness-action --build-arg EXTRAS=mysql,holidays .
FROM python:3.11-slim AS build
# Extras to add to `web`, which the console needs. PostgreSQL and SQLite need no extra.
ARG EXTRAS=""
# A release of mcp-server-datahub, such as 0.8.0, for the claims proxy. It also adds `mcp`.
ARG MCP_SERVER=""
WORKDIR /opt/source
COPY pyproject.toml README.md LICENSE ./
COPY datahub_freshness_action ./datahub_freshness_action
RUN python -m venv /opt/freshness \
    && /opt/freshness/bin/pip install --quiet ".[web${MCP_SERVER:+,mcp}${EXTRAS:+,$EXTRAS}]"
# It needs an older `mcp` than ours, so it gets an environment of its own.
RUN if [ -n "$MCP_SERVER" ]; then \
      python -m venv /opt/freshness/upstream \
      && /opt/freshness/upstream/bin/pip install --quiet "mcp-server-datahub==$MCP_SERVER" \
      && ln -s ../upstream/bin/mcp-server-datahub /opt/freshness/bin/; \
    fi

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --create-home --home-dir /var/lib/freshness freshness
COPY --from=build /opt/freshness /opt/freshness
ENV PATH=/opt/freshness/bin:$PATH \
    HOME=/var/lib/freshness \
    PYTHONUNBUFFERED=1 \
    DATAHUB_TELEMETRY_ENABLED=false \
    FRESHNESS_LISTEN=0.0.0.0:9464
USER 10001:10001
# Dead letters and the histories go here. Point the ledger's `history_url` here too: only this
# and /tmp need to be writable.
WORKDIR /var/lib/freshness
EXPOSE 9464
CMD ["datahub-actions", "actions", "-c", "/etc/freshness/freshness.yml"]
