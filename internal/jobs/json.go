package jobs

import (
	"bytes"
	"encoding/json"
)

// Marshal encodes a record, or a part of one. Unlike json.Marshal, it does not turn each <, > and & into six bytes.
func Marshal(value any) ([]byte, error) {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return bytes.TrimSuffix(buffer.Bytes(), []byte("\n")), err
}
