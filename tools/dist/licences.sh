#!/bin/sh
# Prints the licences and notices of the modules that are linked into halter for $GOOS and $GOARCH.
set -eu

cat <<'TEXT'
Halter is built with the Go standard library, whose licence is that of golang.org/x/sys, and with the modules below,
unchanged. `go mod download MODULE@VERSION` fetches the source of each.
TEXT

# A package may carry a licence of its own, beside that of its module.
packages=$(go list -deps -f '{{if and .Module (not .Module.Main)}}{{.Module.Path}}@{{.Module.Version}} {{.Module.Dir}}
{{.Module.Path}}@{{.Module.Version}} {{.Dir}}{{end}}' ./app/cmd/halter)

echo "$packages" | sort -u | while read -r module folder; do
	files=$(find "$folder" -maxdepth 1 -type f ! -name '*.go' | grep -Ei '/(licen[cs]e|copying|notice|patents)[^/]*$' | sort)
	if [ -n "$files" ]; then
		licensed=$module
		echo "$files" | while read -r file; do
			printf '\n======== %s/%s\n\n' "$module" "${file##*@"${module#*@}"/}"
			cat "$file"
		done
	elif [ "$module" != "${licensed-}" ]; then
		echo "$module has no licence file in $folder" >&2
		exit 1
	fi
done
