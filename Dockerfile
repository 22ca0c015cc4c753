# restprov and OpenTofu. docs/teams.md says how to run it; scripts/image builds and tests it with buildah.

# Any Debian or Ubuntu image whose python3 package is 3.11 or later.
ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE} AS runtime
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*
# The system's certificates, so that a base image with a company's own authority works.
ENV SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt

FROM runtime AS build
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends python3-venv
ENV PIP_CERT=${SSL_CERT_FILE} PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/source/constraints.txt
COPY constraints.txt container/fetch_opentofu.py /source/
ARG OPENTOFU_VERSION=1.11.5
RUN python3 -m venv /opt/tools \
    && /opt/tools/bin/pip install py-rattler \
    && /opt/tools/bin/python /source/fetch_opentofu.py "${OPENTOFU_VERSION}" /opt/opentofu
COPY pyproject.toml README.md /source/
COPY restprov /source/restprov
RUN python3 -m venv --without-pip /opt/restprov \
    && /opt/tools/bin/pip --python /opt/restprov/bin/python install /source

FROM runtime
COPY --from=build /opt/opentofu/bin/tofu /usr/local/bin/tofu
COPY --from=build /opt/restprov /opt/restprov
COPY container/entrypoint.py /opt/restprov/entrypoint.py
RUN useradd --uid 1000 --non-unique --no-create-home --home-dir /tmp restprov \
    && install --directory --owner restprov /workspace
# Both are writable under any --user, and the mounted folder's own .terraform is left alone.
ENV PATH=/opt/restprov/bin:${PATH} HOME=/tmp TF_DATA_DIR=/tmp/.terraform
USER 1000
WORKDIR /workspace
ENTRYPOINT ["/opt/restprov/bin/python", "/opt/restprov/entrypoint.py"]
CMD ["--help"]
