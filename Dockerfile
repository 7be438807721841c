# An image with the files of the one that `make publish` pushes, for those who have to build with a container engine:
# docker buildx build --platform linux/amd64,linux/arm64 --build-arg VERSION=v0.1.0 -t <image> .

# Go cross-compiles, so this stage runs on the builder's own platform.
FROM --platform=$BUILDPLATFORM golang:1.26.8 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION=dev
ENV GOCACHE=/go-build
RUN --mount=type=cache,target=/go-build \
    CGO_ENABLED=0 go run -trimpath ./hack/publish -version "$VERSION" -architectures "$TARGETARCH" -root root.tar && \
    mkdir root && tar -C root -xf root.tar

FROM scratch
ARG VERSION=dev
LABEL org.opencontainers.image.title=landscaper-gardenlet \
      org.opencontainers.image.source=https://github.com/landscaper-gardenlet/landscaper-gardenlet \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /src/root /
USER 65532:65532
ENTRYPOINT ["/landscaper-gardenlet"]
