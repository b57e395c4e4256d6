package zio_test

import (
	"errors"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

func kindOf(err error) zio.ErrorKind {
	if e, ok := errors.AsType[*zio.Error](err); ok {
		return e.Kind
	}
	return ""
}

// expectLimit runs each program inside a try, which must not help it. A deadline
// in polls stands behind the fuel limit, and fuel behind the other limits.
func expectLimit(t *testing.T, limits zio.Limits, want zio.ErrorKind, programs ...string) {
	t.Helper()
	for _, program := range programs {
		polls, output := 0, ""
		in := zio.New(zio.Config{Limits: limits, Output: func(text string) { output = text }, Poll: func() error {
			if polls++; polls > 1000 {
				return errors.New("no limit stopped the program")
			}
			return nil
		}})
		_, err := show(in, `(try `+program+` (catch Throwable e :caught) (finally (print "finally")))`)
		assert.Equal(t, want, kindOf(err), "%s: %v", program, err)
		assert.NotEqual(t, "finally", output, program)
	}
}

const doubling = `(nth (iterate (fn [x] [x x]) 1) 60)`

func TestFuelStopsEndlessWork(t *testing.T) {
	expectLimit(t, zio.Limits{Fuel: 300_000}, zio.KindFuel,
		`(loop [] (recur))`,
		`((fn [] (recur)))`,
		`(while true (try (error "x") (catch any)))`,
		`(reduce + (range))`,
		`(last (range))`,
		`(count (repeat 1))`,
		`(first (filter neg? (range)))`,
		`(nth (cycle [1]) 1000000000000)`,
		`(= (range) (range))`,
		`(dorun (partition 0 [1]))`,
		`(let [a (atom nil)] (first (reset! a (lazy-seq @a))))`,
		`(= `+doubling+doubling+`)`,
		`(compare `+doubling+doubling+`)`,
		`(conj (set (range 20)) `+doubling+`)`,
		`(eval `+doubling+`)`,
		`(eval '(do (defmacro spin [] (loop [] (recur))) (spin)))`,
		`(str/includes? (format "%400000s" "") (format "%200000s" "x"))`,
		`(re-seq #"a*b|a" (apply str (repeat 5000 "a")))`,
		`(let [s (format "%100000s" "")] (dotimes [_ 1000] (str/includes? s "x")))`,
	)
}

func TestMemoryStopsGrowth(t *testing.T) {
	const big = `(format "%100000s" "")`
	expectLimit(t, zio.Limits{Memory: 1 << 20, Fuel: 5_000_000}, zio.KindMemory,
		`(loop [s "x"] (recur (str s s)))`,
		`(loop [v []] (recur (conj v 1)))`,
		`(loop [m {} i 0] (recur (assoc m i i) (inc i)))`,
		`(loop [f nil] (recur (fn [] f)))`,
		`(loop [f nil] (recur (eval (list 'fn [] (list 'quote [f `+big+`])))))`,
		`(loop [e nil] (recur (ex-info "x" {} e)))`,
		`(loop [] (eval (list 'def (gensym) 1)) (recur))`,
		`(vec (range 10000000))`,
		`(into (sorted-set) (range))`,
		`(doall (map inc (range)))`,
		`(sort (repeat 1))`,
		`(apply + (range))`,
		`(str/join (repeat "x"))`,
		`(pr-str `+doubling+`)`,
		`(json/write-str `+doubling+`)`,
		`(with-out-str (while true (print "x")))`,
		`(format "%50000000d" 1)`,
		`(format "%.50000000f" 1.0)`,
		`(str/replace (format "%500s" "") " " `+big+`)`,
		`(mapv (fn [_] `+big+`) (range 500))`,
		`((fn f [n] (= `+big+` (when (pos? n) (f (dec n))))) 500)`,
		`((fn f [n] [`+big+` (when (pos? n) (count (f (dec n))))]) 500)`,
		`((fn f [n] (try `+big+` (finally (when (pos? n) (f (dec n)))))) 500)`,
	)
}

func TestHugeAllocationIsRefusedBeforeItHappens(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	expectLimit(t, zio.Limits{Memory: 1 << 20, Fuel: 5_000_000}, zio.KindMemory, `(format "%99999999s" "")`, `(vec (range 9999999))`)
	runtime.ReadMemStats(&after)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(10<<20))
}

func TestGarbageIsNotCountedAsMemory(t *testing.T) {
	for _, program := range []string{
		`(dotimes [i 50000] (str i (vec (range 20))))`,
		`(reduce + (map inc (filter odd? (range 200000))))`,
		`(count (for [x (range 400) y (range 400)] [x y]))`,
		`(doseq [x (map str (range 100000))] x)`,
		`(run! inc (take 100000 (iterate inc 0)))`,
		`(first (drop 100000 (iterate inc 0)))`,
		`(first (drop-while #(< % 100000) (iterate inc 0)))`,
		`(last (map inc (range 100000)))`,
		`((fn [xs] (reduce + xs)) (map inc (range 100000)))`,
		`(frequencies (map #(mod % 3) (range 100000)))`,
		`(count (group-by neg? (filter #(< % 5) (range 100000))))`,
		`(transduce (map inc) + (map inc (range 100000)))`,
		`(not-any? neg? (map inc (range 100000)))`,
		`(loop [m {} i 0] (when (< i 50000) (recur (-> m (assoc i i) (dissoc (- i 20))) (inc i))))`,
		`(let [s (format "%100000s" "") v (vec (repeat 1000 s))] (dotimes [_ 100] (str s)) (count v))`,
	} {
		_, err := show(zio.New(zio.Config{Limits: zio.Limits{Memory: 1 << 20}}), program)
		assert.NoError(t, err, program)
	}
}

func TestDepthKeepsTheGoStackSmall(t *testing.T) {
	// At the greatest depth limit, Go's largest stack of 512 MiB leaves this much for a level.
	const depth, bytesPerLevel = 4000, 5000
	defer debug.SetMaxStack(debug.SetMaxStack(depth * bytesPerLevel))
	const deep = `(nth (iterate vector 1) 5000)`
	expectLimit(t, zio.Limits{Depth: depth, Fuel: 5_000_000}, zio.KindDepth,
		`((fn f [] (f)))`,
		`((fn f [] (try (f) (catch any (f)))))`,
		`((fn f [] `+strings.Repeat(`(inc (let [x `, 300)+`(f)`+strings.Repeat(`] x))`, 300)+`))`,
		`((fn f [] `+strings.Repeat(`(try `, 50)+`(f)`+strings.Repeat(` (catch any) (finally))`, 50)+`))`,
		`((fn f [] (sort-by (fn [_] (f)) [1])))`,
		`((fn f [] (str/replace "a" #"a" (fn [_] (f)))))`,
		`(do (defn f [] (eval '(f))) (f))`,
		`(eval '(do (defmacro m [] '(m)) (m)))`,
		`(eval '(do (defmacro m [] '(fn [] (let [[x] (m)]))) (m)))`,
		`(pr-str `+deep+`)`,
		`(= `+deep+deep+`)`,
		`(compare `+deep+deep+`)`,
		`(conj (set (range 20)) `+deep+`)`,
		`(eval `+deep+`)`,
		`(eval (list 'let [`+deep+` nil]))`,
		`(pr-str (nth (iterate (fn [m] {:k m}) 1) 5000))`,
		`(let [a (atom nil)] (reset! a [a]) (pr-str a))`,
		`(first (nth (iterate #(map inc %) [1]) 5000))`,
		`(first (reduce concat (repeat 5000 [1])))`,
		`(let [a (atom nil)] @(reset! a (delay @@a)))`,
	)
}

func TestDeepDataIsRefusedAsText(t *testing.T) {
	for _, program := range []string{
		`(json/write-str (nth (iterate vector 1) 5000))`,
		`(json/read-str (apply str (repeat 20000 "[")))`,
		`(read-string (apply str (repeat 20000 "[")))`,
		`(read-string (apply str (repeat 20000 "#_")))`,
	} {
		_, err := show(zio.New(zio.Config{}), program)
		assert.Equal(t, zio.KindThrown, kindOf(err), program)
	}
	_, err := zio.Parse(zio.Source{Text: strings.Repeat(" ", 5<<20)})
	assert.ErrorContains(t, err, "over 4 MiB")
}

func TestOutputIsCutAtAWholeCharacter(t *testing.T) {
	limits := zio.Limits{Output: 5, Fuel: 100_000}
	expectLimit(t, limits, zio.KindOutput, `(while true (print "x"))`)
	frame := zio.RunFramed(zio.Config{Limits: limits}, zio.Source{Text: `(print "éééé")`}, "")
	assert.Equal(t, zio.StatusFailed, frame.Status)
	assert.Equal(t, "éé", frame.Output)
	assert.True(t, frame.OutputTruncated)
}

func TestFuelIsExactAndRepeatable(t *testing.T) {
	source := zio.Source{Text: readFile(t, "testdata/programs/queens.clj")}
	run := func(fuel int64) zio.Frame {
		return zio.RunFramed(zio.Config{Limits: zio.Limits{Fuel: fuel, Memory: 1 << 20}}, source, "")
	}
	first := run(0)
	require.Empty(t, first.Error)
	assert.Equal(t, first, run(first.Steps))
	assert.Contains(t, run(first.Steps-1).Error, "out of fuel")
}

func TestREPLGoesOnAfterALimit(t *testing.T) {
	in := zio.New(zio.Config{Limits: zio.Limits{Fuel: 50_000}})
	_, err := show(in, "(def x 1)\n(loop [] (recur))")
	assert.ErrorContains(t, err, "test.zio:2:1: out of fuel")
	_, err = show(in, "x")
	assert.Equal(t, zio.KindFuel, kindOf(err))
	in.ResetBudgets()
	got, err := show(in, "x")
	require.NoError(t, err)
	assert.Equal(t, "1", got)
}
