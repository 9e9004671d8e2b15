// Package api holds podsvc's contract, openapi.yaml. The server's types and the
// Go client are generated from it: after an edit, run go generate ./api.
package api

import _ "embed" // for the document

//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config codegen/wire.yaml openapi.yaml
//go:generate go run github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen@v2.9.0 -config codegen/client.yaml openapi.yaml

//go:embed openapi.yaml
var document string

// Document returns the OpenAPI document, as YAML.
func Document() []byte { return []byte(document) }
