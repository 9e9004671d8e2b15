package main

import (
	"os"

	"github.com/go-logr/zapr"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"k8s.io/klog/v2"
)

// newLoggers returns loggers that write JSON lines to standard error, and sends
// client-go's log to the first.
// The audit lines must all be there, so nothing is sampled and level does not apply to them.
func newLoggers(level zapcore.Level) (log, audit *zap.Logger) {
	encoding := zap.NewProductionEncoderConfig()
	encoding.TimeKey, encoding.EncodeTime = "time", zapcore.RFC3339NanoTimeEncoder
	stderr := zapcore.Lock(os.Stderr)
	log = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), stderr, level))
	audit = zap.New(zapcore.NewCore(zapcore.NewJSONEncoder(encoding), stderr, zapcore.InfoLevel))
	// client-go's verbose levels print whole requests, Secrets included.
	klog.SetLogger(zapr.NewLogger(log.With(zap.String("source", "client-go")).WithOptions(zap.IncreaseLevel(max(level, zapcore.InfoLevel)))))
	return log, audit
}
