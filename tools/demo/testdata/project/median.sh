#!/bin/sh
# Prints the median of its arguments.
printf '%s\n' "$@" | sort -n | awk '
	{ sorted[NR] = $1 }
	END {
		middle = int(NR / 2) + 1
		print sorted[middle]
	}'
