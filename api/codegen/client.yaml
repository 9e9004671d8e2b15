# The Go client. A field is a pointer only where openapi.yaml says that its zero
# value means something else than leaving it out.
package: client
output: ../client/client.gen.go
generate:
  models: true
  client: true
compatibility:
  always-prefix-enum-values: true
output-options:
  name-normalizer: ToCamelCaseWithInitialisms
  additional-initialisms: [GRPC]
  prefer-skip-optional-pointer: true
  prefer-skip-optional-pointer-with-omitzero: true
