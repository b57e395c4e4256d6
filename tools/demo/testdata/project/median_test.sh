#!/bin/sh
status=0
expect() {
	name=$1 want=$2
	shift 2
	got=$(sh median.sh "$@")
	if [ "$got" = "$want" ]; then
		echo "ok    $name"
	else
		echo "FAIL  $name: got $got, want $want"
		status=1
	fi
}

expect 'the median of an odd count' 5 9 1 5
expect 'the median of an even count' 2.5 4 1 3 2
exit $status
