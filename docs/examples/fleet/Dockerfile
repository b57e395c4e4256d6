# From the repository's root:
#   docker build -f docs/examples/fleet/Dockerfile -t halter .
#   docker run -e HALTER_DATABASE_URL -e OPENAI_API_KEY -v halter:/var/lib/halter -v /srv/projects:/srv/projects halter
# Run it once with `doctor`, to see which isolation the container allows.
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN make build

FROM debian:stable-slim
# Add the toolchains that your runs' commands need.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates git && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home halter && install -d -o halter -m 700 /var/lib/halter && install -d -o halter /srv/projects
COPY --from=build /src/bin/halter /usr/local/bin/
USER halter
ENV HALTER_HOME=/var/lib/halter
# This volume is the machine: it holds the name, the stages and the secrets' key.
VOLUME /var/lib/halter
WORKDIR /srv/projects
ENTRYPOINT ["halter"]
CMD ["worker"]
