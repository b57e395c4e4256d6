package policy

import (
	"reflect"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// settings gives each string, flag and list under v a value, and yields those that are not prose.
func settings(v reflect.Value, name string, yield func(name string, setting reflect.Value)) {
	switch {
	case v.Type() == reflect.TypeFor[List]():
		v.Set(reflect.ValueOf(List{{Text: name}}))
		yield(name, v)
	case v.Kind() == reflect.String:
		v.SetString(name)
		yield(name, v)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
		yield(name, v)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		settings(v.Index(0), name, yield)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		settings(v.Elem(), name, yield)
	default:
		for field, value := range v.Fields() {
			if field.IsExported() && !slices.Contains([]string{"Reason", "Holds", "Role"}, field.Name) {
				settings(value, name+"."+field.Name, yield)
			}
		}
	}
}

func TestNoSettingCanChangeUnseenByTheDiff(t *testing.T) {
	var before, after Policy
	all := map[string]reflect.Value{}
	settings(reflect.ValueOf(&before).Elem(), "", func(string, reflect.Value) {})
	settings(reflect.ValueOf(&after).Elem(), "", func(name string, setting reflect.Value) { all[name] = setting })
	unchanged := Diff(&before, &after)
	for name, setting := range all {
		was := reflect.ValueOf(setting.Interface())
		setting.SetZero()
		assert.NotEqual(t, unchanged, Diff(&before, &after), "Clauses leaves out %s", name)
		setting.Set(was)
	}
}

func TestPatterns(t *testing.T) {
	assert.True(t, Matches("net/...", "net"))
	assert.True(t, Matches("net/...", "net/http"))
	assert.True(t, Matches("...", "os"))
	assert.False(t, Matches("net", "net/http"))
	assert.False(t, Matches("net/...", "network"))
}
