package zio

import (
	"flag"
	"maps"
	"math"
	"math/big"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// drawValue draws data; with onlyJSON, the part that JSON can carry.
func drawValue(t *rapid.T, in *Interp, depth int, onlyJSON bool) Value {
	name := func() string { return rapid.StringMatching(`([a-e]+/)?[a-e*+?<][a-z0-9?'.-]{0,5}`).Draw(t, "name") }
	items := func() (items []Value) {
		for range rapid.IntRange(0, 3*depth).Draw(t, "count") {
			items = append(items, drawValue(t, in, depth-1, onlyJSON))
		}
		return items
	}
	makers := []func() Value{
		func() Value { return nil },
		func() Value { return rapid.Bool().Draw(t, "bool") },
		func() Value { return rapid.Int64().Draw(t, "integer") },
		func() Value { return rapid.Float64().Draw(t, "float") },
		func() Value { return String(rapid.String().Draw(t, "string")) },
		func() Value { return in.vector(items()...) },
		func() Value {
			m := &table{}
			for _, item := range items() {
				m = in.put(m, in.keyword(name()), item)
			}
			return m
		},
	}
	if !onlyJSON {
		makers = append(makers,
			func() Value { return char(rapid.Rune().Draw(t, "char")) },
			func() Value { return in.symbol(name()) },
			func() Value { return in.list(items()...) },
			func() Value { return in.filled(&table{isSet: true}, items()) },
			func() Value { return in.filled(&table{}, slices.Repeat(items(), 2)) },
		)
	}
	return makers[rapid.IntRange(0, len(makers)-1).Draw(t, "kind")]()
}

func TestReadUndoesPrint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := New(Config{})
		v := in.vector(drawValue(t, in, 4, false), drawValue(t, in, 2, false), drawValue(t, in, 0, false))
		text, err := in.Print(v)
		require.NoError(t, err)
		back, err := in.Eval(Source{Text: "'" + text})
		require.NoError(t, err)
		assert.True(t, in.equal(v, back), text)
		assert.Equal(t, in.hash(v), in.hash(back))
		reprinted, err := in.Print(back)
		require.NoError(t, err)
		assert.Equal(t, text, reprinted)
	})
}

func TestFromJSONUndoesToJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := New(Config{})
		v := in.vector(drawValue(t, in, 4, true), String(strings.Repeat(rapid.String().Draw(t, "long"), 1500)))
		data, err := in.ToJSON(v)
		require.NoError(t, err)
		back, err := in.FromJSON(data)
		require.NoError(t, err)
		assert.True(t, in.equal(v, back))
	})
}

func TestIntegersAreExactOrRefused(t *testing.T) {
	edge := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{math.MinInt64, math.MaxInt64, -1, 1, 1 << 32, -1 << 31}))
	rapid.Check(t, func(t *rapid.T) {
		x, y := edge.Draw(t, "x"), edge.Draw(t, "y")
		for op, exactly := range map[operator]func(z, x, y *big.Int) *big.Int{
			opAdd: (*big.Int).Add, opSubtract: (*big.Int).Sub, opMultiply: (*big.Int).Mul, opQuot: (*big.Int).Quo,
		} {
			if op == opQuot && y == 0 {
				continue
			}
			want := exactly(new(big.Int), big.NewInt(x), big.NewInt(y))
			got, exact := op.onInts(x, y)
			require.Equal(t, want.IsInt64(), exact)
			require.True(t, !exact || got == want.Int64())
		}
	})
}

// Each step changes a version that may be old, and every version is checked at the end.
func TestVectorsArePersistent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := New(Config{})
		start := in.collect(in.intRange(0, 1, rapid.SampledFrom([]int{0, 1, 16, 17, 32, 33, 272, 273, 4112}).Draw(t, "size")))
		versions, models := []vector{*in.vector(start...)}, [][]Value{start}
		for step := range 25 {
			from := rapid.IntRange(max(0, step-3), step).Draw(t, "from")
			v, model := versions[from], slices.Clone(models[from])
			action := rapid.IntRange(0, 3).Draw(t, "action")
			for i := range rapid.IntRange(1, 300).Draw(t, "times") {
				switch item := int64(step*1000 + i); {
				case action == 0 && len(model) > 0:
					v, model = v.dropLast(), model[:len(model)-1]
				case action == 1 && len(model) > 0:
					at := i * 37 % len(model)
					v, model[at] = v.set(in, at, item), item
				default:
					v, model = v.append(in, item), append(model, item)
				}
			}
			versions, models = append(versions, v), append(models, model)
		}
		for i, v := range versions {
			require.True(t, slices.Equal(models[i], in.collect(&v)), "version %d", i)
		}
	})
}

func TestMapsArePersistentAndOrdered(t *testing.T) {
	type version struct {
		table  *table
		keys   []int
		values map[int]Value
	}
	rapid.Check(t, func(t *rapid.T) {
		in := New(Config{})
		sorted, colliding := rapid.Bool().Draw(t, "sorted"), rapid.Bool().Draw(t, "colliding")
		keys := make([]Value, 40)
		for i := range keys {
			if keys[i] = int64(i); colliding && !sorted {
				keys[i] = &box{} // all atoms have one hash
			}
		}
		versions := []version{{table: &table{}, values: map[int]Value{}}}
		if sorted {
			versions[0].table.comparator = in.library.builtins["compare"]
		}
		for step := range 200 {
			v := versions[max(0, step-rapid.SampledFrom([]int{0, 0, 0, 0, 0, 0, 0, 1, 2, 9}).Draw(t, "back"))]
			v.keys, v.values = slices.Clone(v.keys), maps.Clone(v.values)
			if k := rapid.IntRange(0, len(keys)-1).Draw(t, "key"); rapid.IntRange(0, 200).Draw(t, "remove") < step/2 {
				v.table, v.keys = in.remove(v.table, keys[k]), slices.DeleteFunc(v.keys, func(other int) bool { return other == k })
				delete(v.values, k)
			} else {
				if v.values[k] == nil {
					v.keys = append(v.keys, k)
				}
				v.table, v.values[k] = in.put(v.table, keys[k], int64(step)), int64(step)
			}
			versions = append(versions, v)
		}
		for _, v := range versions {
			if sorted {
				slices.Sort(v.keys)
			}
			var want []Value
			for _, k := range v.keys {
				want = append(want, keys[k], v.values[k])
			}
			require.True(t, v.table.count == len(v.keys) && slices.Equal(want, in.subforms(v.table)))
			for k, key := range keys {
				require.True(t, v.values[k] == in.lookup(v.table, key, nil))
			}
		}
	})
}

func libraryNames() []string {
	l := newLibrary()
	return slices.Sorted(func(yield func(string) bool) {
		maps.Keys(l.builtins)(yield)
		maps.Keys(l.sources)(yield)
	})
}

func TestLibraryCompilesAndUsesOnlyDefinedNames(t *testing.T) {
	for _, name := range libraryNames() {
		in := New(Config{})
		_, err := in.Eval(Source{Text: "@#'" + name})
		require.NoError(t, err, name)
		for _, g := range in.globals {
			assert.True(t, g.declared, "%s uses %s", name, g.name)
		}
	}
}

func TestNoArgumentsBreakTheLibrary(t *testing.T) {
	args := strings.Fields(`nil 0 -1 9223372036854775807 -9223372036854775808 ##NaN "" "é%" \a :k 'x x & [] [x] [1,[2]] () '(1)
		{} {:a,1} #{1} (sorted-map,1,2) (range) inc #"(a)?" (atom,1) (int-array,1) (transient,{}) (conj,PersistentQueue/EMPTY,1) (ex-info,"e",{})`)
	heads := append(libraryNames(), strings.Fields("quote var if do and let loop recur fn letfn def defn defmacro binding try new ns require load")...)
	for i, head := range heads {
		in := New(Config{Limits: Limits{Fuel: 3000, Memory: 1 << 20}})
		for n := range 120 {
			call := []string{head}
			for place := range min(n, 1+n%4) {
				call = append(call, args[mix(uint64(i<<16|n<<4|place))%uint64(len(args))])
			}
			text := "(pr-str (" + strings.Join(call, " ") + "))"
			in.ResetBudgets()
			if _, err := in.Eval(Source{Text: text}); err != nil {
				assert.NotContains(t, err.Error(), "internal error", text)
			}
		}
	}
}
