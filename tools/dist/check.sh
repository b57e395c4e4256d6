#!/bin/sh
# Uses what `make dist` built as a user would, in a temporary folder. It needs no root and installs nothing.
# Arguments choose among the checks; "installed" is for a .deb that you have installed yourself.
set -eu
: "${VERSION:?run make dist-check}"
[ $# -gt 0 ] || set -- archive deb clone module

repo=$(cd "$(dirname "$0")/../.." && pwd)
name=halter_${VERSION}_$(go env GOHOSTOS)_$(go env GOHOSTARCH)
scratch=$(mktemp -d)
trap 'chmod -R u+rwX "$scratch"; rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
cd "$scratch"
export HALTER_HOME="$scratch/home"

fail() { echo "FAIL $check: $*" >&2 && exit 1; }

# main_job FOLDER VERSION: the halter in FOLDER fixes a failing test, then takes the fix back.
main_job() (
	PATH=$1:$PATH
	[ "$(halter version)" = "halter $2" ] || fail "the version is $(halter version), not $2"
	rm -rf project && cp -R "$repo/tools/demo/testdata/project" project && cd project
	halter run --model "script/$repo/tools/demo/testdata/replies.jsonl" \
		--check 'sh median_test.sh' --protect '*_test.sh' 'Fix the failing test'
	sh median_test.sh || fail "the fix did not reach the files"
	halter undo "$(halter list | awk 'NR == 2 { print $1 }')"
	diff -r "$repo/tools/demo/testdata/project" . || fail "undo left changes"
)

# completions FOLDER BASH ZSH FISH: each shell loads its file. Bash and fish then complete "halter und".
completions() (
	PATH=$1:$PATH
	bash -c '. /usr/share/bash-completion/bash_completion; . "$0"
		COMP_WORDS=(halter und) COMP_CWORD=1 COMP_LINE="halter und" COMP_POINT=10
		__start_halter 2>/dev/null; [ "$COMPREPLY" = undo ]' "$2" || fail "bash did not complete"
	zsh -fc 'autoload compinit; compinit -uD; . "$0"; [ "$_comps[halter]" = _halter ]' "$3" || fail "zsh did not load $3"
	fish --no-config -c "source '$4'; complete -C 'halter und'" | grep -q '^undo' || fail "fish did not complete"
)

deb_under() {
	main_job "$1/bin" "$VERSION"
	completions "$1/bin" "$1/share/bash-completion/completions/halter" \
		"$1/share/zsh/vendor-completions/_halter" "$1/share/fish/vendor_completions.d/halter.fish"
}

# documented LANGUAGE: the first block of that language in docs/go.md.
documented() { awk -v start="\`\`\`$1" 'inside && $0 == "```" { exit } inside; $0 == start { inside = 1 }' clone/docs/go.md; }

clone() { [ -d clone ] || git clone -q "file://$repo" clone; }

for check; do
	case $check in
	archive)
		(cd "$repo/dist" && sha256sum --quiet -c SHA256SUMS)
		tar -xzf "$repo/dist/$name.tar.gz"
		main_job "$PWD/$name" "$VERSION"
		completions "$PWD/$name" "$name/completions/halter.bash" "$name/completions/halter.zsh" "$name/completions/halter.fish"
		;;
	deb)
		dpkg-deb -x "$repo/dist/$name.deb" deb
		deb_under "$PWD/deb/usr"
		;;
	installed) deb_under /usr ;;
	clone)
		clone
		env -u VERSION -u MAKEFLAGS GOBIN="$PWD/gobin" make -C clone install
		main_job "$PWD/gobin" "$(git -C clone describe --tags --always)"
		;;
	module)
		clone
		mkdir module
		documented go >module/main.go
		documented json >module/replies.jsonl
		documented sh | sed "s|/path/to/halter|$PWD/clone|" >steps.sh
		(cd module && sh -e ../steps.sh) | grep -x 'completed 12 are left.' || fail "the example did not answer"
		;;
	*) fail "choose from archive, deb, installed, clone and module" ;;
	esac
	echo "ok $check"
done
