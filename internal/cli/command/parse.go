package command

import (
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/alecthomas/kong"
	"github.com/prometheus/common/model"

	"github.com/troupe/troupe/internal/store/config"
)

// newParser panics if the tags are wrong, which any test of the command shows.
func newParser(name, description string, flags any, options ...kong.Option) *kong.Kong {
	return kong.Must(flags, append(options, kong.Name(name), kong.Description(description), kong.Embed(new(questions)),
		kong.TypeMapper(reflect.TypeFor[time.Duration](), kong.MapperFunc(decodeDuration)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true, WrapUpperBound: 120}))...)
}

// decodeDuration takes days and weeks, as in 1d and 2w, beside Go's own units.
func decodeDuration(ctx *kong.DecodeContext, target reflect.Value) error {
	token, err := ctx.Scan.PopValue("duration")
	if err != nil {
		return err
	}
	text := fmt.Sprint(token.Value)
	length, err := time.ParseDuration(text)
	if err != nil {
		long, err := model.ParseDuration(text)
		if err != nil {
			return fmt.Errorf("expected a duration such as 30s, 5m, 12h or 7d, but got %q", text)
		}
		length = time.Duration(long)
	}
	if length <= 0 && ctx.Value.Tag.Has("positive") { // its 0 stands for a flag that was not given
		return fmt.Errorf("must be above 0s, not %v", length)
	}
	target.SetInt(int64(length))
	return nil
}

// listed is a command without its flags. Only the command that is named needs them,
// and kong takes longer to model them all than the process does to start.
func listed(name, help string) kong.Option { return kong.DynamicCommand(name, help, "", new(struct{})) }

// parse is kong's Parse with a step between reading the command line and filling
// in the flags that it left out. That step may return configs to do so from,
// of which the last wins.
func parse(parser *kong.Kong, args []string, configure func(*kong.Context) ([]*config.Config, error)) (*kong.Context, error) {
	ctx, err := kong.Trace(parser, args)
	if err == nil {
		err = answer(ctx)
	}
	if err != nil {
		return nil, err
	}
	if configure != nil {
		configs, err := configure(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range configs {
			c.ForgetReplaced(ctx)
			ctx.AddResolver(c)
		}
	}
	if err := ctx.Reset(); err != nil {
		return nil, err
	}
	if err := ctx.Resolve(); err != nil {
		return nil, err
	}
	if _, err := ctx.Apply(); err != nil {
		return nil, err
	}
	return ctx, ctx.Validate()
}

// given returns the value of a flag that is on the command line, or nil.
func given(ctx *kong.Context, name string) any {
	for _, step := range ctx.Path {
		if step.Flag != nil && !step.Resolved && step.Flag.Name == name {
			return ctx.FlagValue(step.Flag)
		}
	}
	return nil
}

func named(names ...string) func(*kong.Flag) bool {
	return func(f *kong.Flag) bool { return slices.Contains(names, f.Name) }
}

func flagsOf(fields any, options ...kong.Option) []*kong.Flag {
	return kong.Must(fields, append(options, kong.NoDefaultHelp())...).Model.Flags
}

// takeLater gives the flags that were parsed before the run any values that followed it.
func takeLater(fields any, later *kong.Context) {
	for _, flag := range flagsOf(fields) {
		if value := given(later, flag.Name); value != nil {
			flag.Target.Set(reflect.ValueOf(value))
		}
	}
}
