package config

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/halter-run/halter/kernel/grant"
)

// AddGrant appends a rule to config.toml, unless it is there already. It only
// ever appends, so that comments and other processes' grants are kept.
func AddGrant(folders Folders, rule grant.Rule) error {
	if err := rule.Validate(); err != nil {
		return err
	}
	file, err := readSource(folders.ConfigFile())
	if err != nil {
		return err
	}
	var before struct{ Grants []grant.Rule }
	if _, err := toml.Decode(file.text, &before); err == nil &&
		slices.ContainsFunc(before.Grants, func(r grant.Rule) bool { return r.ID() == rule.ID() }) {
		return nil
	}
	entry, err := toml.Marshal(struct {
		Action  grant.Action `toml:"action"`
		Tool    string       `toml:"tool,omitempty"`
		Host    string       `toml:"host,omitempty"`
		Path    string       `toml:"path,omitempty"`
		Expires time.Time    `toml:"expires,omitempty"`
		Uses    int          `toml:"uses,omitzero"`
	}{rule.Action, rule.Tool, rule.Host, rule.Path, rule.Expires, rule.Uses})
	if err != nil {
		return err
	}
	addition := "\n[[grants]]\n" + string(entry)
	if strings.Contains(file.text, "\r\n") {
		addition = strings.ReplaceAll(addition, "\n", "\r\n")
	}
	if _, err := toml.Decode(file.text+addition, &struct{}{}); err != nil {
		return fmt.Errorf("%s cannot take another [[grants]] table, so add the grant by hand: %w", file.path, err)
	}
	if err := os.MkdirAll(folders.Config, 0o700); err != nil {
		return err
	}
	out, err := os.OpenFile(file.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = out.WriteString(addition)
	return errors.Join(err, out.Sync(), out.Close())
}
