package config

import (
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/dustin/go-humanize"

	"github.com/halter-run/halter/kernel/grant"
)

const wordCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

// expect passes on a value if it is ok, and otherwise says what the file should have had.
func expect[T any](parsed T, ok bool, wanted string, data any) (T, error) {
	if !ok {
		return parsed, fmt.Errorf("expected %s, not %s", wanted, describe(data))
	}
	return parsed, nil
}

func describe(data any) string {
	switch data := data.(type) {
	case string:
		return strconv.Quote(data)
	case map[string]any:
		return "a table"
	case []any, []map[string]any:
		return "a list"
	}
	return fmt.Sprint(data)
}

func optional[T any](as kind[T]) kind[*T] {
	return func(data any) (*T, error) {
		parsed, err := as(data)
		return &parsed, err
	}
}

func listOf[T any](as kind[T]) kind[[]T] {
	return func(data any) ([]T, error) {
		items, ok := data.([]any)
		list := make([]T, len(items))
		for i, item := range items {
			var err error
			if list[i], err = as(item); err != nil {
				return nil, err
			}
		}
		return expect(list, ok, `a list such as ["one", "two"]`, data)
	}
}

func oneOf[T ~string](choices ...T) kind[T] {
	return func(data any) (T, error) {
		s, _ := data.(string)
		return expect(T(s), slices.Contains(choices, T(s)), fmt.Sprintf("one of %q", choices), data)
	}
}

func boolean(data any) (bool, error) {
	b, ok := data.(bool)
	return expect(b, ok, "true or false", data)
}

func text(data any) (string, error) {
	s, ok := data.(string)
	return expect(s, ok, "text in quotes", data)
}

func count(data any) (int, error) {
	n, _ := data.(int64)
	return expect(int(n), n > 0, "a whole number above 0", data)
}

// number is NaN for anything but a finite number, which fails every comparison.
func number(data any) float64 {
	if n, ok := data.(int64); ok {
		return float64(n)
	}
	if f, ok := data.(float64); ok && !math.IsInf(f, 0) {
		return f
	}
	return math.NaN()
}

func budget(data any) (float64, error) {
	return expect(number(data), number(data) > 0, "a number of US dollars above 0, such as 2.50", data)
}

func price(data any) (float64, error) {
	return expect(number(data), number(data) >= 0, "a number of US dollars per million tokens, such as 2.50", data)
}

func duration(data any) (time.Duration, error) {
	s, _ := data.(string)
	d, _ := time.ParseDuration(strings.ReplaceAll(s, " ", ""))
	return expect(d, d > 0, `a duration with its unit, such as "90s" or "1h30m"`, data)
}

// size refuses a comma, which may mean thousands or a fraction.
func size(data any) (int64, error) {
	n, _ := data.(int64)
	if s, ok := data.(string); ok && !strings.Contains(s, ",") {
		bytes, _ := humanize.ParseBytes(strings.TrimSpace(s))
		n = int64(bytes)
	}
	return expect(n, n > 0, `a size such as "4GiB", or a number of bytes`, data)
}

// moment takes a date or time with no offset as local.
func moment(data any) (time.Time, error) {
	t, _ := data.(time.Time)
	if strings.HasSuffix(t.Location().String(), "-local") { // the parser gives it today's offset, not that date's
		t = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	return expect(t, t.Year() > 1, "a date or time without quotes, such as 2030-01-31 or 2030-01-31T18:00:00Z", data)
}

func modelName(data any) (string, error) {
	s, _ := data.(string)
	provider, name, _ := strings.Cut(s, "/")
	return expect(s, provider != "" && name != "" && s == strings.TrimSpace(s), `a model as "PROVIDER/NAME"`, data)
}

func quotedModelName(data any) (string, error) {
	name, err := modelName(data)
	return expect(name, err == nil, `a table named as in [models."PROVIDER/NAME"]`, data)
}

// plainName keeps NAME__TOOL and PROVIDER/NAME unambiguous.
func plainName(data any) (string, error) {
	s, _ := data.(string)
	ok := s != "" && strings.Trim(s, wordCharacters+"-") == "" && !strings.Contains(s+"_", "__")
	return expect(s, ok, "a name of letters and digits, joined by - or a single _", data)
}

// variableName does not repeat what it was given, which may be a key pasted in the wrong place.
func variableName(data any) (string, error) {
	s, _ := data.(string)
	if s == "" || strings.Trim(s, wordCharacters) != "" {
		return "", errors.New(`expected the name of an environment variable, such as "MY_API_KEY", with no $ and no value`)
	}
	return s, nil
}

func webAddress(data any) (string, error) {
	s, _ := data.(string)
	u, err := url.Parse(s)
	return expect(s, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https"), "a URL that starts with http:// or https://", data)
}

func glob(data any) (string, error) {
	s, _ := data.(string)
	return expect(s, s != "" && doublestar.ValidatePattern(s), "a name or a glob in quotes", data)
}

func hostPattern(data any) (string, error) {
	s, err := text(data)
	if err == nil {
		_, err = grant.ParseHostPattern(s)
	}
	return s, err
}

// pathFrom makes a path absolute, from the file's folder or from ~.
func pathFrom(dir, home string) kind[string] {
	return func(data any) (string, error) {
		s, _ := data.(string)
		path := filepath.Clean(s)
		if rest, ok := strings.CutPrefix(s+"/", "~/"); ok {
			path = filepath.Join(home, rest)
		} else if !filepath.IsAbs(s) {
			path = filepath.Join(dir, s)
		}
		return expect(path, s != "" && filepath.IsAbs(path), "a path", data)
	}
}
