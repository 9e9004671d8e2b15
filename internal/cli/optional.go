package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/podsvc/podsvc/internal/cli/releasefile"
)

// optional is a flag for which being left out means something else than its zero value.
type optional[T string | bool | int | time.Duration] struct {
	value T
	flag  *pflag.Flag
}

// addFlag adds the flag to a command. Its default is the present value.
func (o *optional[T]) addFlag(cmd *cobra.Command, name, shorthand, usage string) {
	switch value := any(&o.value).(type) {
	case *string:
		cmd.Flags().StringVarP(value, name, shorthand, *value, usage)
	case *bool:
		cmd.Flags().BoolVarP(value, name, shorthand, *value, usage)
	case *int:
		cmd.Flags().IntVarP(value, name, shorthand, *value, usage)
	case *time.Duration:
		cmd.Flags().DurationVarP(value, name, shorthand, *value, usage)
	}
	o.flag = cmd.Flag(name)
}

func (o *optional[T]) given() bool { return o.flag.Changed }

// setField sets a field of a request, if the flag has been given. A duration is rounded up to seconds.
func (o *optional[T]) setField(request *releasefile.Request, field string) {
	if !o.given() {
		return
	}
	var value any = fmt.Sprint(o.value)
	if duration, ok := any(o.value).(time.Duration); ok {
		value = int64((duration + time.Second - 1) / time.Second)
	}
	request.Set(field, value, "--"+o.flag.Name)
}

// setFieldIn does the same for a field within the map that another one holds.
func (o *optional[T]) setFieldIn(request *releasefile.Request, outer, field string) error {
	if !o.given() {
		return nil
	}
	return request.SetIn(outer, field, fmt.Sprint(o.value), "--"+o.flag.Name)
}

// refuseEmpty refuses a flag that is given with no text. In a pipeline, that is a variable that was never set.
func refuseEmpty(options ...optional[string]) error {
	for _, o := range options {
		if o.given() && o.value == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave it out", o.flag.Name)
		}
	}
	return nil
}
