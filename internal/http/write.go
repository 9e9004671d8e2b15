package httpapi

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

const plainText = "text/plain; charset=utf-8"

// writeJSON answers with value. If it returns an error, nothing was written.
func writeJSON(w http.ResponseWriter, status int, value any) error {
	body, err := encode(value)
	if err != nil {
		return err
	}
	write(w, status, "application/json", body)
	return nil
}

func encode(value any) ([]byte, error) {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	// People read these answers with curl, and nosniff keeps them from being a page.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, fmt.Errorf("encoding the answer: %w", err)
	}
	return body.Bytes(), nil
}

func write(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	limitWrite(w)
	w.WriteHeader(status)
	_, _ = w.Write(body) // If the caller has left, there is no one to tell.
}
