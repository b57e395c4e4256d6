package zio

import (
	"math"
	"math/bits"
)

// operator is an arithmetic operation on two numbers.
type operator uint8

const (
	opAdd operator = iota + 1
	opSubtract
	opMultiply
	opDivide
	opQuot
	opRem
	opMod
)

func operatorNamed(name string) operator {
	switch name {
	case "+", "+'":
		return opAdd
	case "-", "-'":
		return opSubtract
	case "*", "*'":
		return opMultiply
	case "/":
		return opDivide
	case "quot":
		return opQuot
	case "rem":
		return opRem
	case "mod":
		return opMod
	}
	return 0
}

// onInts applies op, and reports whether the answer is a 64-bit integer.
func (op operator) onInts(x, y int64) (n int64, exact bool) {
	switch op {
	case opAdd:
		n = x + y
		return n, (n > x) == (y > 0)
	case opSubtract:
		n = x - y
		return n, (n < x) == (y > 0)
	case opMultiply:
		high, low := bits.Mul64(uint64(x), uint64(y))
		return int64(low), int64(high)-(x>>63&y)-(y>>63&x) == int64(low)>>63
	}
	if y == 0 {
		return 0, false
	}
	quotient, remainder := x/y, x%y
	switch op {
	case opDivide, opQuot:
		return quotient, (op == opQuot || remainder == 0) && (x != math.MinInt64 || y != -1)
	case opMod:
		if remainder != 0 && (remainder < 0) != (y < 0) {
			remainder += y
		}
	}
	return remainder, true
}

func (in *Interp) arithmetic(op operator, a, b Value) Value {
	i, aIsInt := a.(int64)
	j, bIsInt := b.(int64)
	if aIsInt && bIsInt {
		if n, exact := op.onInts(i, j); exact {
			return n
		}
		if j != 0 && (op != opDivide || j == -1) {
			panic(in.overflow())
		}
	}
	x, y := in.asFloat(a), in.asFloat(b)
	switch op {
	case opAdd:
		return x + y
	case opSubtract:
		return x - y
	case opMultiply:
		return x * y
	}
	if y == 0 && (op != opDivide || aIsInt && bIsInt) {
		panic(in.fail(classArithmetic, "Divide by zero"))
	}
	if op == opDivide {
		return x / y
	}
	quotient := math.Trunc(x/y) + 0
	if op == opQuot {
		return quotient
	}
	remainder := x - float64(quotient*y) // the conversion forbids a fused multiply
	if op == opMod && remainder != 0 && (x > 0) != (y > 0) {
		remainder += y
	}
	return remainder
}

func (in *Interp) overflow() *Error { return in.fail(classArithmetic, "long overflow") }

// relation is a set of the ways in which one number can stand to another.
type relation uint8

const (
	less relation = 1 << iota
	same
	greater
)

func relationNamed(name string) relation {
	switch name {
	case "<":
		return less
	case "<=":
		return less | same
	case "=", "==":
		return same
	case ">=":
		return greater | same
	case ">":
		return greater
	case "not=":
		return less | greater
	}
	return 0
}

func relate[T int64 | float64](x, y T) relation {
	switch {
	case x < y:
		return less
	case x > y:
		return greater
	case x == y:
		return same
	}
	return 0 // NaN
}

func (in *Interp) relate(a, b Value) relation {
	if x, ok := a.(int64); ok {
		if y, ok := b.(int64); ok {
			return relate(x, y)
		}
	}
	return relate(in.asFloat(a), in.asFloat(b))
}

// truncate converts as long does.
func (in *Interp) truncate(v Value) int64 {
	switch v := v.(type) {
	case int64:
		return v
	case char:
		return int64(v)
	}
	switch x := in.asFloat(v); {
	case math.IsNaN(x):
		return 0
	case x < math.MinInt64 || x >= math.MaxInt64:
		panic(in.fail(classArgument, "Value out of range for long: %s", formatFloat(x)))
	default:
		return int64(x)
	}
}
