package zio

import (
	_ "embed"
	"strings"
)

// hintFor says what to write in place of a name that Zio does not have.
func hintFor(name string) string {
	switch name {
	case "rand", "rand-int", "rand-nth", "shuffle", "Math/random", "time", "System/currentTimeMillis", "System/nanoTime":
		return "; Zio has no clock and no randomness"
	case "slurp", "spit", "read-line", "*in*", "*out*", "*command-line-args*":
		return "; Zio has no files and no input, and prints with println"
	case "defrecord", "deftype", "defprotocol", "reify", "meta", "with-meta":
		return "; use plain maps, and defmulti to dispatch on them"
	case "biginteger", "bigdec", "rationalize", "numerator", "denominator":
		return "; Zio's numbers are 64-bit integers and floats"
	case "use", "import":
		return "; write (require '[module :refer [name]]) for a module, and nothing for a class"
	case "deftest", "is", "testing":
		return "; Zio has no clojure.test, so check with assert"
	case "future", "agent", "ref", "promise":
		return "; Zio has no threads, and keeps state in atoms"
	case "clojure.core/unquote", "clojure.core/unquote-splicing":
		return "; ~ and ~@ belong inside a syntax-quote"
	}
	if specialNamed(name).compile != nil || isPrimitive(name) {
		return " as a value; it is a special form, which only works in its own place"
	}
	switch namespace, _ := splitName(name); {
	case strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".") || namespace != strings.ToLower(namespace):
		return "; Zio has no Java interop, so use Clojure's own functions"
	case namespace != "":
		return "; check the spelling, and that " + clip(namespace, 80) + " is required"
	}
	return "; check the spelling, or define it before it is used"
}
