FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /hull ./cmd/hull

# Remote sources need the public CAs, and git.
FROM alpine:3
RUN apk add --no-cache ca-certificates git
COPY --from=build /hull /hull
USER 65532:65532
ENTRYPOINT ["/hull"]
