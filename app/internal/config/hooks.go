package config

import (
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks"
	"github.com/halter-run/halter/loop/hooks/declared"
)

// Hook is a [[hooks]] table. It goes into halter.Options.Hooks through
// halter.DeclareHook, or halter.ThirdPartyHook if it is Untrusted.
type Hook struct {
	declared.Spec
	// Untrusted marks a rule of a workspace's file that has not been trusted.
	// It counts as a third party's.
	Untrusted bool
}

// readHook adds a hook to those of earlier files. It never replaces one.
func (c *Config) readHook(v value) {
	spec, ok := readHookSpec(v)
	if !ok {
		return
	}
	if spec.Kind() == declared.WASM {
		v.errorf("a WASM guest is not configured but installed: use halter hooks install")
		return
	}
	if c.Workspace != nil {
		// Its names and counters are its own, and its scripts are on the stage.
		spec.Name, spec.Dir = "workspace/"+spec.Name, ""
		spec.Counter = v.path + ":" + spec.Name
	}
	if v.counts(spec.Kind() == declared.Gate || spec.Kind() == declared.Cap) {
		c.Hooks = append(c.Hooks, Hook{spec, !v.trusted})
	}
}

// ReadHooks reads a file of [[hooks]] tables and nothing else, such as an installed package's.
func ReadHooks(path string) (specs []declared.Spec, err error) {
	file, err := readSource(path)
	if err != nil {
		return nil, err
	}
	root, err := file.parse(true)
	if err != nil {
		return nil, err
	}
	root.table(keys{"hooks": func(v value) {
		v.entries(func(v value) {
			spec, _ := readHookSpec(v)
			specs = append(specs, spec)
		})
	}})
	if _, err = root.finish(); err == nil && len(specs) == 0 {
		err = fmt.Errorf("%s is missing, or has no [[hooks]] table", path)
	}
	return specs, err
}

func readHookSpec(v value) (declared.Spec, bool) {
	s := declared.Spec{Dir: filepath.Dir(v.path), Source: fmt.Sprintf("%s:%d", v.path, v.line())}
	if !v.table(keys{
		"name":    set(&s.Name, plainName),
		"on":      set(&s.On, oneOf(append(hooks.Points(), hooks.OnPort, "PreToolUse", "PostToolUse", "Stop")...)),
		"matcher": set(&s.Matcher, text),
		"when": read(text, func(v value, when string) {
			s.When, s.Source = when, fmt.Sprintf("%s:%d", v.path, v.line()) // the line that a type error is likely on
		}),
		"action":  set(&s.Action, oneOf(contracts.Deny, contracts.Ask)),
		"reason":  set(&s.Reason, text),
		"limit":   set(&s.Limit, capLimit),
		"window":  set(&s.Window, window),
		"amount":  set(&s.Amount, text),
		"context": set(&s.Context, text),
		"redact":  set(&s.Redact, text),
		"command": set(&s.Command, text),
		"sandbox": read(boolean, func(_ value, jailed bool) { s.Unjailed = !jailed }),
		"lenient": set(&s.Lenient, boolean),
		"wasm":    set(&s.WASM, text),
		"observe": set(&s.Observe, boolean),
		"timeout": set(&s.Timeout, duration),
	}) {
		return s, false
	}
	err := s.Validate()
	if err != nil {
		v.errorf("%v", err)
	}
	return s, err == nil
}

func capLimit(data any) (float64, error) {
	return expect(number(data), number(data) > 0, "a number above 0", data)
}

// window is a duration, or whole days such as "7d".
func window(data any) (time.Duration, error) {
	const day = 24 * time.Hour
	s, _ := data.(string)
	if days, err := strconv.ParseInt(strings.TrimSuffix(s, "d"), 10, 64); err == nil && strings.HasSuffix(s, "d") {
		return expect(time.Duration(days)*day, days > 0 && days <= math.MaxInt64/int64(day), "a number of days above 0", data)
	}
	return duration(data)
}
