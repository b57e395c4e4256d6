package zio

import (
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"
)

func (l library) defineNumbers() {
	fold := func(names string, least int, identity int64) {
		first, _, _ := strings.Cut(names, " ")
		op := operatorNamed(first)
		l.define(names, least, many, func(in *Interp, a []Value) Value {
			if len(a) == 1 && op == opSubtract {
				return in.arithmetic(opMultiply, a[0], int64(-1))
			}
			var result Value = identity
			if len(a) > 1 {
				result, a = a[0], a[1:]
			}
			for _, v := range a {
				result = in.arithmetic(op, result, v)
			}
			return result
		})
	}
	fold("+ +'", 0, 0)
	fold("* *'", 0, 1)
	fold("- -'", 1, 0)
	fold("/", 1, 1)
	binary := func(names string, op operator) {
		l.define(names, 2, 2, func(in *Interp, a []Value) Value { return in.arithmetic(op, a[0], a[1]) })
	}
	binary("quot", opQuot)
	binary("rem", opRem)
	binary("mod Math/floorMod clojure.math/floor-mod", opMod)
	l.define("inc inc'", 1, 1, func(in *Interp, a []Value) Value { return in.arithmetic(opAdd, a[0], int64(1)) })
	l.define("dec dec'", 1, 1, func(in *Interp, a []Value) Value { return in.arithmetic(opSubtract, a[0], int64(1)) })
	l.define("abs Math/abs", 1, 1, func(in *Interp, a []Value) Value {
		if n, ok := a[0].(int64); ok {
			return in.arithmetic(opMultiply, n, n>>63|1)
		}
		return math.Abs(in.asFloat(a[0]))
	})
	l.defineComparisons()
	l.defineConversions()
	l.defineBits()
}

func (l library) defineComparisons() {
	for name := range strings.SplitSeq("< <= == >= >", " ") {
		holds := relationNamed(name)
		l.define(name, 1, many, func(in *Interp, a []Value) Value {
			for i := 1; i < len(a); i++ {
				if holds&in.relate(a[i-1], a[i]) == 0 {
					return false
				}
			}
			return true
		})
	}
	sign := func(name string, want relation) {
		l.define(name, 1, 1, func(in *Interp, a []Value) Value { return in.relate(a[0], int64(0)) == want })
	}
	sign("neg?", less)
	sign("zero?", same)
	sign("pos?", greater)
	l.define("even?", 1, 1, func(in *Interp, a []Value) Value { return in.asInt(a[0])&1 == 0 })
	l.define("odd?", 1, 1, func(in *Interp, a []Value) Value { return in.asInt(a[0])&1 == 1 })
	extreme := func(names string, keep relation) {
		l.define(names, 1, many, func(in *Interp, a []Value) Value {
			best := a[0]
			for _, v := range a[1:] {
				if r := in.relate(best, v); r == 0 {
					return math.NaN()
				} else if r != keep {
					best = v
				}
			}
			return best
		})
	}
	extreme("min Math/min", less)
	extreme("max Math/max", greater)
}

func (l library) defineConversions() {
	l.define("long", 1, 1, func(in *Interp, a []Value) Value { return in.truncate(a[0]) })
	l.define("int", 1, 1, func(in *Interp, a []Value) Value {
		n := in.truncate(a[0])
		if n != int64(int32(n)) {
			panic(in.fail(classArithmetic, "integer overflow"))
		}
		return n
	})
	l.define("double float", 1, 1, func(in *Interp, a []Value) Value { return in.asFloat(a[0]) })
	l.define("char", 1, 1, func(in *Interp, a []Value) Value {
		n := in.truncate(a[0])
		if n != int64(rune(n)) || !utf8.ValidRune(rune(n)) {
			panic(in.fail(classArgument, "Value out of range for char: %d", n))
		}
		return char(n)
	})
	l.define("parse-long", 1, 2, func(in *Interp, a []Value) Value {
		if n, err := strconv.ParseInt(in.asText(a[0]), in.radix(a), 64); err == nil {
			return n
		}
		return nil
	})
	l.define("parse-double", 1, 1, func(in *Interp, a []Value) Value {
		if x, err := strconv.ParseFloat(strings.TrimSpace(in.asText(a[0])), 64); !errors.Is(err, strconv.ErrSyntax) {
			return x
		}
		return nil
	})
	l.define("Long/toString Integer/toString", 1, 2, func(in *Interp, a []Value) Value {
		return in.string(strconv.FormatInt(in.asInt(a[0]), in.radix(a)))
	})
}

// radix returns the optional second argument.
func (in *Interp) radix(args []Value) int {
	if len(args) < 2 {
		return 10
	}
	n := in.asInt(args[1])
	if n < 2 || n > 36 {
		panic(in.mismatch("a radix from 2 to 36", n))
	}
	return int(n)
}

func (l library) defineBits() {
	fold := func(names string, most int, op func(x, y int64) int64) {
		l.define(names, 2, most, func(in *Interp, a []Value) Value {
			n := in.asInt(a[0])
			for _, v := range a[1:] {
				n = op(n, in.asInt(v))
			}
			return n
		})
	}
	fold("bit-and", many, func(x, y int64) int64 { return x & y })
	fold("bit-or", many, func(x, y int64) int64 { return x | y })
	fold("bit-xor", many, func(x, y int64) int64 { return x ^ y })
	fold("bit-and-not", many, func(x, y int64) int64 { return x &^ y })
	fold("bit-shift-left", 2, func(x, y int64) int64 { return x << (y & 63) })
	fold("bit-shift-right", 2, func(x, y int64) int64 { return x >> (y & 63) })
	fold("unsigned-bit-shift-right", 2, func(x, y int64) int64 { return int64(uint64(x) >> (y & 63)) })
	fold("unchecked-add", 2, func(x, y int64) int64 { return x + y })
	fold("unchecked-subtract", 2, func(x, y int64) int64 { return x - y })
	fold("unchecked-multiply", 2, func(x, y int64) int64 { return x * y })
	l.define("Long/bitCount", 1, 1, func(in *Interp, a []Value) Value { return int64(bits.OnesCount64(uint64(in.asInt(a[0])))) })
}

func (l library) defineMath() {
	both := func(name string) string { return "Math/" + name + " clojure.math/" + name }
	unary := func(name string, fn func(float64) float64) {
		l.define(both(name), 1, 1, func(in *Interp, a []Value) Value { return fn(in.asFloat(a[0])) })
	}
	binary := func(name string, fn func(x, y float64) float64) {
		l.define(both(name), 2, 2, func(in *Interp, a []Value) Value { return fn(in.asFloat(a[0]), in.asFloat(a[1])) })
	}
	unary("sqrt", math.Sqrt)
	unary("cbrt", math.Cbrt)
	unary("exp", math.Exp)
	unary("log", math.Log)
	unary("log1p", math.Log1p)
	unary("log10", log10)
	unary("floor", math.Floor)
	unary("ceil", math.Ceil)
	unary("rint", math.RoundToEven)
	unary("sin", math.Sin)
	unary("cos", math.Cos)
	unary("tan", math.Tan)
	unary("asin", math.Asin)
	unary("acos", math.Acos)
	unary("atan", math.Atan)
	unary("sinh", math.Sinh)
	unary("cosh", math.Cosh)
	unary("tanh", math.Tanh)
	binary("pow", math.Pow)
	binary("atan2", math.Atan2)
	binary("hypot", math.Hypot)
	l.define(both("round"), 1, 1, func(in *Interp, a []Value) Value {
		x := in.asFloat(a[0])
		if floor := math.Floor(x); x-floor < 0.5 {
			return in.truncate(floor)
		}
		return in.truncate(math.Ceil(x))
	})
}

// log10 is exact for powers of ten, as programs that count digits expect.
func log10(x float64) float64 {
	y := math.Log10(x)
	if n := math.Round(y); math.Abs(n) < 300 && math.Pow10(int(n)) == x {
		return n
	}
	return y
}
