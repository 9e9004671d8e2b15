# The server's types. What may be null is a pointer, so that null is what gets sent.
package: wire
output: ../internal/http/wire/wire.gen.go
generate:
  models: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GRPC]
