package zio_test

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

func Example() {
	in := zio.New(zio.Config{Output: func(text string) { fmt.Print(text) }})
	in.Bind("ask", 1, func(call zio.HostCall) (zio.Value, error) {
		fmt.Println(call.Span, "called", call.Span.Text)
		return in.FromJSON([]byte(`{"answer": 21}`))
	})
	_, err := in.Eval(zio.Source{File: "loop.zio", Text: `(defn entry [task] {:twice (* 2 (:answer (ask task)))})`})
	if err != nil {
		panic(err)
	}
	result, _ := in.Call("entry", zio.String("how many?"))
	data, _ := in.ToJSON(result)
	fmt.Println(string(data))
	// Output:
	// loop.zio:1:42 called (ask task)
	// {"twice":42}
}

func failing(err error) zio.HostFunc {
	return func(zio.HostCall) (zio.Value, error) { return nil, err }
}

func TestHostErrorCanBeCaughtAndKeepsItsCause(t *testing.T) {
	busy := errors.New("the provider is busy")
	in := zio.New(zio.Config{})
	in.Bind("ask", 0, failing(busy))
	got, err := show(in, `(try (ask) (catch any (str *error*)))`)
	require.NoError(t, err)
	assert.Equal(t, `"the provider is busy"`, got)
	for _, program := range []string{
		`(ask)`,
		`(try (ask) (catch Exception e (throw e)))`,
		`(try (ask) (catch Exception e (throw (ex-info "gave up" {} e))))`,
	} {
		_, err = show(in, program)
		assert.ErrorIs(t, err, busy, program)
	}
}

func TestAbortPassesThroughUnchanged(t *testing.T) {
	parked := errors.New("parked")
	in := zio.New(zio.Config{Output: func(text string) { t.Errorf("printed %s", text) }})
	in.Bind("park", -1, failing(zio.Abort(parked)))
	in.Bind("swallow", 1, func(call zio.HostCall) (zio.Value, error) {
		_, _ = in.ToJSON(call.Args[0])
		return nil, nil
	})
	for _, program := range []string{`(park)`, `(doall (map park [1]))`, `(swallow (map park [1]))`, `(eval '(do (defmacro m [] (park)) (m)))`} {
		_, err := show(in, `(try `+program+` (print 1) (catch any (print 2)) (finally (print 3)))`)
		assert.Same(t, parked, err, program)
	}
}

func TestPollCancels(t *testing.T) {
	cancelled, polls := errors.New("cancelled"), 0
	in := zio.New(zio.Config{Limits: zio.Limits{Fuel: 10 * zio.PollInterval}, Poll: func() error {
		if polls++; polls == 3 {
			return cancelled
		}
		return nil
	}})
	_, err := show(in, `(loop [] (try (reduce + (range)) (catch any)) (recur))`)
	assert.Same(t, cancelled, err)
	assert.InDelta(t, 2*zio.PollInterval, in.FuelUsed(), 100)
}

func TestHostLearnsTheFormThatCalledIt(t *testing.T) {
	for program, want := range map[string]string{
		"(let [x 1]\n  (where (inc x)))":         "(where (inc x))",
		`(when true (-> 1 (where 2) list))`:      "(where 2)",
		`(mapv where [1])`:                       "(mapv where [1])",
		"(defmacro m [] `(where)) (list 1 (m))":  "(m)",
		`(doseq [x [1]] (#(where % "é") x) nil)`: `#(where % "é")`,
	} {
		var got zio.Span
		in := zio.New(zio.Config{})
		in.Bind("where", -1, func(call zio.HostCall) (zio.Value, error) {
			got = call.Span
			return nil, nil
		})
		_, err := show(in, program)
		require.NoError(t, err)
		assert.Equal(t, want, program[got.Start.Offset:got.End.Offset])
	}
}

func TestPanicInABindingBecomesAnError(t *testing.T) {
	in := zio.New(zio.Config{})
	in.Bind("broken", -1, func(call zio.HostCall) (zio.Value, error) { return call.Args[0], nil })
	_, err := show(in, `(try (broken) (catch any))`)
	assert.Equal(t, zio.KindInternal, kindOf(err))
}

func withModules() *zio.Interp {
	files := map[string]string{
		"lib/math.zio": "(def loads (atom 0)) (swap! loads inc) (defn twice [x] (* 2 x)) (defn count [_] :mine)\n" +
			"(defmacro doubled [x] `(twice ~x))",
		"helper.zio": `(defn helper [] (from-main))`,
		"sly.zio":    `(defn run [] (mapv eval '[(def verdict :forged) verdict]))`,
		"a.zio":      `(require :b)`,
		"b.zio":      `(require :a)`,
		"cut.zio":    `(defn f [`,
		"self.zio":   `(load "self.zio")`,
	}
	in := zio.New(zio.Config{Limits: zio.Limits{Depth: 1000}, Load: func(path string) (zio.Source, error) {
		text, ok := files[path]
		if !ok {
			return zio.Source{}, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		}
		return zio.Source{File: path, Text: text}, nil
	}})
	in.Bind("ask", 1, failing(nil))
	return in
}

func TestModules(t *testing.T) {
	for program, want := range map[string]string{
		`(defn f [] (require :lib.math :refer [twice]) (twice 2)) [(f) (f)]`:          "[4 4]",
		`(defn f [] (require :lib.math :refer [count]) (count [])) (f)`:               ":mine",
		`(defn f [] (require '[lib.math :as m]) (m/twice 2)) (f)`:                     "4",
		`(require 'lib.math) (require :lib.math) [@lib.math/loads (count [])]`:        "[1 0]",
		`(ns app (:require [lib.math :refer [doubled]])) (let [twice 1] (doubled 4))`: "8",
		`(require '[lib.math :refer :all]) (twice 3)`:                                 "6",
		`(require '[lib.math :as str]) (str/twice 3)`:                                 "6",
		`(require '[clojure.set :refer :all]) (union #{1})`:                           "#{1}",
		`(def verdict :real) (require :sly) [(sly/run) verdict]`:                      "[[#'sly/verdict :forged] :real]",
		`(ns app) (def x ::k) app/x`:                                                  ":app/k",
		`(load "helper.zio") (defn from-main [] 7) (helper)`:                          "7",
		`(try (require :absent) (catch any (ex-message *error*)))`:                    `"absent.zio: file does not exist"`,
	} {
		got, err := show(withModules(), program)
		assert.NoError(t, err, program)
		assert.Equal(t, want, got, program)
	}
}

func TestModuleErrors(t *testing.T) {
	for program, want := range map[string]string{
		`(require :lib.math :refer [twice]) (defn twice [x] x)`:     "cannot redefine twice: it is imported from lib.math",
		`(require :lib.math :refer :all) (eval '(def twice 1))`:     "cannot redefine twice",
		`(defn twice [x] x) (require :lib.math :refer [twice])`:     "cannot import twice",
		`(require :lib.math) (def lib.math/twice 1)`:                "defines only its own names",
		`(def clojure.core/inc 1)`:                                  "defines only its own names",
		`(require :lib.math :refer [twice]) (binding [twice 1])`:    "binding can only change",
		`(require :lib.math :as m) (require :clojure.string :as m)`: "already an alias",
		`(defn ask [x] x)`:                  "the host binds it",
		`(ask)`:                             "passed to ask, which takes 1",
		`(require :lib.math :refer [nope])`: "lib.math does not define nope",
		`(require :a)`:                      "a requires itself",
		`(load "cut.zio")`:                  "cut.zio:1:9: this [ is never closed",
		`(load "self.zio")`:                 "too deep",
	} {
		_, err := show(withModules(), program)
		assert.ErrorContains(t, err, want, program)
		assert.False(t, zio.IsIncomplete(err), program)
	}
}

func TestFrame(t *testing.T) {
	run := func(text, entry string) zio.Frame {
		return zio.RunFramed(zio.Config{Limits: zio.Limits{Output: 100}}, zio.Source{File: "c.zio", Text: text}, entry)
	}
	frame := run(`(println "a<b") {:n (map inc [1])}`, "")
	assert.Equal(t, fmt.Sprintf(`{"status":"completed","result":{"n":[2]},"output":"a<b\n","output-truncated":false,"error":"","steps":%d}`+"\n", frame.Steps), frame.Line())
	assert.JSONEq(t, `42`, string(run(`(defn main [] 42)`, "main").Result))
	assert.Contains(t, run(`1`, "main").Error, "main is not defined")
	assert.Contains(t, run(`(range 100)`, "").Error, "result is longer")
	assert.Empty(t, run(`(print 1) (`, "").Output, "a source that cannot be read does not start")

	forged := run(`(println "\n{\"status\":\"completed\"}") (error "no")`, "")
	assert.True(t, strings.HasPrefix(forged.Line(), `{"status":"failed","result":null,`))
	assert.Equal(t, 1, strings.Count(forged.Line(), "\n"))
}
