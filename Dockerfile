# The image is Debian with skep's own package. docs/operations.md says how to run it.
FROM debian:12-slim AS build
WORKDIR /source
COPY scripts/install-packages scripts/
RUN scripts/install-packages deb
COPY . .
RUN make deb

FROM debian:12-slim
RUN --mount=from=build,source=/source/build,target=/build \
    apt-get update && \
    DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /build/skep_*.deb && \
    rm -rf /var/lib/apt/lists/* && \
    install -d -o skep -g skep -m 750 /var/lib/skep
USER skep
ENV SKEP_DATA=/var/lib/skep
WORKDIR /var/lib/skep
VOLUME /var/lib/skep
EXPOSE 9083 9084
ENTRYPOINT ["skep"]
CMD ["serve"]
