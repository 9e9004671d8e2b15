# Any image with Go, a shell and /etc/ssl/certs/ca-certificates.crt will do.
ARG BUILDER=golang:1.26

# The compiler runs on the builder's own platform, so no emulator is needed for another.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
ARG TARGETOS
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -ldflags "-s -w -X main.version=$VERSION" -o /podsvc ./cmd/podsvc

FROM scratch
ARG VERSION=dev
ARG REVISION=
LABEL org.opencontainers.image.title="podsvc" \
      org.opencontainers.image.description="Deploys, scales, runs and terminates an app's pods over REST" \
      org.opencontainers.image.source="https://github.com/podsvc/podsvc" \
      org.opencontainers.image.licenses="MIT" \
      org.opencontainers.image.version="$VERSION" \
      org.opencontainers.image.revision="$REVISION"
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /podsvc /podsvc
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["/podsvc"]
CMD ["serve", "--listen", ":8080"]
