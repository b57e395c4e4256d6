package zio_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

func TestWhereZioDepartsFromClojure(t *testing.T) {
	for text, want := range map[string]string{
		`[(/ 7 2) (/ 4) (format "%.1f" (/ 4 2))]`: `[3.5 0.25 "2.0"]`,
		`(conj #{9 1} 5 1)`:                       `#{9 1 5}`,
		`(keys (assoc (dissoc (zipmap (range 12 0 -1) (range)) 12) 12 0 5 0))`: `(11 10 9 8 7 6 5 4 3 2 1 12)`,
		`(defn a [] (b)) (defn b [] 1) (a)`:                                    `1`,
		`(try (error "went" :wrong) (catch any (str *error*)))`:                `"went :wrong"`,
		`(try (/ 1 0) (catch any e (ex-message e)))`:                           `"Divide by zero"`,
		`(try (error "x") (catch any *error*))`:                                `#error[ZioError "x" nil]`,
		`(with-out-str (first (map print [1 2 3])))`:                           `"1"`,
		`[(count "a😀") (nth "😀b" 1) "\ud83d\ude00"]`:                           `[2 \b "😀"]`,
		`[(type 1) (type "") (type {}) (type inc)]`:                            `[:integer :string :map :function]`,
		`[inc (fn f []) (atom 1) (delay 1)]`:                                   `[#function[inc] #function[f] #atom[1] #delay]`,
		`[(long-array 2) (pop (conj PersistentQueue/EMPTY 1 2)) (bigint 3)]`:   `[#transient[0 0] #queue[2] 3]`,
		`(json/write-str [(int-array [1]) (conj PersistentQueue/EMPTY 2)])`:    `"[[1],[2]]"`,
		`(with-out-str (clojure.pprint/pprint {:a "b"}))`:                      `"{:a \"b\"}\n"`,
		`(json/read-str "{\"b\":[1,2.0,null],\"a\":true}")`:                    `{"b" [1 2.0 nil], "a" true}`,
		`(json/read-str "{\"a\":{\"b\":1}}" :key-fn keyword)`:                  `{:a {:b 1}}`,
		`(json/write-str {:a/b #{:c} 1 ['d \e ##NaN]})`:                        `"{\"a/b\":[\"c\"],\"1\":[\"d\",\"e\",\"NaN\"]}"`,
		"\uFEFF#!/bin/halter\r\n; note\r\n\r\n\"a\r\nb\"\r\n":                  `"a\nb"`,
	} {
		got, err := show(zio.New(zio.Config{}), text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestErrorGivesPositionAndStack(t *testing.T) {
	_, err := show(zio.New(zio.Config{}), `(defn total [xs]
  (if (seq xs)
    (+ (first xs) (total (rest xs)))
    0))

(println (total [1 2 3 "4"]))`)
	assert.EqualError(t, err, `test.zio:3:5: expected a number, got the string "4"
  in total at test.zio:3:5: (+ (first xs) (total (rest xs)))
  in total at test.zio:3:19: (total (rest xs)) (repeatedly)
  in top level at test.zio:6:10: (total [1 2 3 "4"])`)
}

func TestErrorsSayWhatToFix(t *testing.T) {
	for text, want := range map[string]string{
		`(let [x 1] (+ x y))`:              "1:17: y is not defined; check the spelling",
		`(rand-int 3)`:                     "no randomness",
		`(slurp "f")`:                      "no files",
		`(StringBuilder.)`:                 "no Java interop",
		`(deftest t)`:                      "check with assert",
		`(conj! [] 1)`:                     "expected a transient",
		"; note\r(a))":                     "2:4: unexpected )",
		`(s/join [])`:                      "that s is required",
		`(require 'cheshire.core)`:         "clojure.data.json can be required",
		`(reduce and [])`:                  "special form",
		`(defn f [a] a) (f)`:               "1:16: wrong number of arguments (0) passed to f, which takes 1",
		`(get {})`:                         "which takes 2 to 3",
		`(1 2 3)`:                          "expected a function at the head of the call, got the integer 1",
		`(inc (range))`:                    "got the sequence (0 1 2",
		`(inc (map println [1]))`:          "got the sequence (...)",
		`(do (if))`:                        "1:5: if has 0 arguments here; write (if test then else?)",
		`(let [x] x)`:                      "needs one value",
		`(defn f x)`:                       "a vector of parameters",
		`(cond true)`:                      "1:1: cond needs a result for each test",
		`(for [x] x)`:                      "such as [x xs]",
		"(defmacro m [] `(let [x 1])) (m)": "write x#",
		`(try 1 (catch Oops e))`:           "no exception class Oops",
		`(throw (ex-info "bad" {:n 1}))`:   "bad {:n 1}",
		`[1 #"a(?=b)"]`:                    "1:4: error parsing regexp",
		`{:a 1 :a 2}`:                      "1:1: this map has a duplicate key",
		`(json/read-str "{")`:              "not JSON",
		"(let [x 1)\n  x)":                 "1:10: unexpected ); the [ at line 1, column 6 needs a ]",
		`(a))`:                             "1:4: unexpected ), which closes nothing",
		`1/2`:                              "no ratios",
		`99999999999999999999`:             "does not fit",
		`"\d"`:                             `write \\ for a backslash`,
		`#(#(%))`:                          "write one of them with fn",
		`#inst "x"`:                        `no "#inst" syntax`,
		"\"\xff\"":                         "not UTF-8",
	} {
		_, err := show(zio.New(zio.Config{}), text)
		assert.ErrorContains(t, err, want, text)
		assert.False(t, zio.IsIncomplete(err), text)
	}
}

func TestUnfinishedInputIsIncomplete(t *testing.T) {
	for _, text := range []string{`(a [b`, `"abc`, `"a\`, `#"a`, `'`, `#_`, `^:k`, `{:a ; }`, `\`} {
		_, err := show(zio.New(zio.Config{}), text)
		assert.True(t, zio.IsIncomplete(err), "%s: %v", text, err)
	}
}

func TestFormsHavePositions(t *testing.T) {
	forms, err := zio.Parse(zio.Source{File: "f.zio", Text: "; note\n(é 0x10\n  'x)"})
	require.NoError(t, err)
	require.Len(t, forms, 1)
	assert.Equal(t, zio.Position{Line: 2, Column: 1, Offset: 7}, forms[0].Span.Start)
	assert.Equal(t, zio.Position{Line: 3, Column: 6, Offset: 21}, forms[0].Span.End)
	number := forms[0].Items[1]
	assert.Equal(t, "f.zio:2:4 integer 16 0x10", strings.Join([]string{number.Span.String(), string(number.Kind), number.Atom, number.Span.Text}, " "))
	assert.Equal(t, zio.FormQuote, forms[0].Items[2].Kind)
}
