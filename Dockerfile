# docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=v0.1.0 -t <image> .

# Go cross-compiles, so this stage runs on the builder's own platform.
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o landscaper-gardenlet ./cmd/landscaper-gardenlet

# The base adds only CA certificates, for registries and clusters with public ones.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /src/landscaper-gardenlet /landscaper-gardenlet
USER 65532:65532
ENTRYPOINT ["/landscaper-gardenlet"]
