package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/mcp"
)

// apply lays a file over c, and returns the settings that it left out for want of trust.
func (c *Config) apply(file source, trusted bool, options Options) ([]Setting, error) {
	root, err := file.parse(trusted)
	if err != nil {
		return nil, err
	}
	root.table(keys{
		"model":        ifTrusted(&c.Model, modelName),
		"fallbacks":    ifTrusted(&c.Fallbacks, listOf(modelName)),
		"max_turns":    limit(&c.MaxTurns, count, options.Defaults.MaxTurns),
		"max_cost":     limit(&c.MaxCost, budget, options.Defaults.MaxCost),
		"max_tokens":   limit(&c.MaxTokens, count, math.MaxInt),
		"daily_cost":   limit(&c.DailyCost, budget, math.Inf(1)),
		"daily_tokens": limit(&c.DailyTokens, count, math.MaxInt),
		"timeout":      limit(&c.Timeout, duration, math.MaxInt64),
		"disclosure":   set(&c.Disclosure, optional(boolean)),
		"slots": func(v value) {
			v.table(keys{
				"compaction": ifTrusted(&c.Slots.Compaction, modelName),
				"subagent":   ifTrusted(&c.Slots.Subagent, modelName),
			})
		},
		"providers": named(c.Providers, plainName, readProvider),
		"models":    named(c.Models, quotedModelName, readModel),
		"mcp":       named(c.MCP, plainName, readServer),
		"sandbox":   func(v value) { c.readSandbox(v, options) },
		"grants":    func(v value) { v.entries(c.readGrant) },
		"hooks":     func(v value) { v.entries(c.readHook) },
	})
	return root.finish()
}

func readProvider(_ string, v value) (p Provider) {
	v.table(keys{
		"api":         set(&p.API, oneOf("chat", "responses", "anthropic")),
		"base_url":    set(&p.BaseURL, webAddress),
		"api_key_env": set(&p.APIKeyEnv, variableName),
	})
	return p
}

func readModel(_ string, v value) (m Model) {
	var input, output, cacheRead, cacheWrite *float64
	switch ok := v.table(keys{
		"context_window":    set(&m.ContextWindow, count),
		"max_output":        set(&m.MaxOutput, count),
		"input_price":       set(&input, optional(price)),
		"output_price":      set(&output, optional(price)),
		"cache_read_price":  set(&cacheRead, optional(price)),
		"cache_write_price": set(&cacheWrite, optional(price)),
		"options":           tableOf(&m.Options, func(data any) (json.RawMessage, error) { return json.Marshal(data) }),
	}); {
	case input != nil && output != nil:
		m.Prices = &contracts.Prices{Input: *input, Output: *output, CacheRead: *cmp.Or(cacheRead, input), CacheWrite: *cmp.Or(cacheWrite, input)}
	case ok && cmp.Or(input, output, cacheRead, cacheWrite) != nil:
		v.errorf("give both input_price and output_price, or no price at all")
	}
	return m
}

func readServer(name string, v value) mcp.Server {
	s := mcp.Server{Name: name}
	switch ok := v.table(keys{
		"command":     set(&s.Command, listOf(text)),
		"url":         set(&s.URL, webAddress),
		"env":         tableOf(&s.Env, text),
		"sandbox":     set(&s.Sandbox, boolean),
		"trust_hints": set(&s.TrustHints, boolean),
		"timeout":     set(&s.Timeout, duration),
	}); {
	case !ok:
	case (len(s.Command) == 0) == (s.URL == ""):
		v.errorf(`give either command = ["program", "argument"] or a url`)
	case s.URL != "" && (s.Sandbox || s.Env != nil):
		v.errorf("sandbox and env are for a command, and this server has a url")
	}
	return s
}

// tableOf reads a table whose keys are the user's own.
func tableOf[T any](to *map[string]T, as kind[T]) func(value) {
	return func(v value) {
		*to = map[string]T{}
		v.each(func(name string, entry value) {
			read(as, func(_ value, parsed T) { (*to)[name] = parsed })(entry)
		})
	}
}

func (c *Config) readSandbox(v value, options Options) {
	s := &c.Sandbox
	v.table(keys{
		"isolation": read(oneOf("auto", "namespaces", "landlock", "none"), func(v value, tier string) {
			if v.counts(tier == "namespaces" || tier == s.Isolation || tier == "auto" && s.Isolation == "") {
				s.Isolation = tier
			}
		}),
		"memory":    limit(&s.Memory, size, options.Defaults.Memory),
		"file_size": limit(&s.FileSize, size, options.Defaults.FileSize),
		"processes": limit(&s.Processes, count, options.Defaults.Processes),
		"timeout":   limit(&s.Timeout, duration, options.Defaults.CommandTimeout),
		"hide":      extend(&s.Hide, glob, true),
		"read":      extend(&s.Read, pathFrom(filepath.Dir(v.path), options.Getenv("HOME")), false),
		"env":       extend(&s.Env, variableName, false),
		"allow_hosts": read(listOf(hostPattern), func(v value, hosts []string) {
			if v.counts(false) {
				for _, host := range hosts {
					c.Grants = append(c.Grants, grant.Rule{Action: grant.Allow, Host: host, Source: v.cite()})
				}
			}
		}),
	})
}

func (c *Config) readGrant(v value) {
	rule := grant.Rule{Action: grant.Allow, Source: v.cite()}
	if !v.table(keys{
		"action":  set(&rule.Action, oneOf(grant.Allow, grant.Ask, grant.Deny)),
		"tool":    set(&rule.Tool, glob),
		"host":    set(&rule.Host, hostPattern),
		"path":    set(&rule.Path, glob),
		"expires": set(&rule.Expires, moment),
		"uses":    set(&rule.Uses, count),
	}) {
		return
	}
	if err := rule.Validate(); err != nil {
		v.errorf("%v", err)
	} else if v.counts(rule.Action != grant.Allow) {
		c.Grants = append(c.Grants, rule)
	}
}

func (v value) cite() string { return fmt.Sprintf("%s:%d", filepath.Base(v.path), v.line()) }
