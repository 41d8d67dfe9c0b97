FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /hull ./cmd/hull

# The controller talks only to the API server, whose CA its pod is given.
FROM scratch
COPY --from=build /hull /hull
USER 65532:65532
ENTRYPOINT ["/hull"]
