# The builder runs on the host's own platform and cross-compiles, so no emulator is needed.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
ARG TARGETARCH
ARG VERSION=dev
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -o /out/ \
    -ldflags "-s -w -X github.com/kuberoster/roster/pkg/version.Version=$VERSION" . ./pkg/cmd/roster-login

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=roster \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.licenses=Apache-2.0
COPY --from=build /out/roster /out/roster-login /src/LICENSE /
# For the chat's webhook and for identity providers. The pod is given the API server's CA.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532:65532
ENTRYPOINT ["/roster"]
