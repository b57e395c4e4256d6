#!/bin/sh
# Builds the archives and Debian packages into dist/. `make dist` runs it; the arguments are for go build.
set -eu
: "${VERSION:?make dist needs a git checkout}" "${TARGETS:?name at least one, such as linux/amd64}"
export LC_ALL=C TZ=UTC0
umask 022

for target in $TARGETS; do
	case $target in
	linux/amd64 | linux/arm64 | darwin/amd64 | darwin/arm64) ;;
	*) echo "there is no target $target: choose from linux/amd64, linux/arm64, darwin/amd64 and darwin/arm64" >&2 && exit 2 ;;
	esac
done

# Dates and names come from the commit, so that it always gives the same bytes.
SOURCE_DATE_EPOCH=$(git log -1 --format=%ct)
MAINTAINER=${MAINTAINER:-$(git log -1 --format='%cn <%ce>')}
# For dpkg, 0~DATE.HASH < 1.2.0~rc1 < 1.2.0 < 1.2.0+3.gHASH.
case $VERSION in
v[0-9]* | [0-9]*.*) DEB_VERSION=$(echo "${VERSION#v}" | sed -E 's/-([0-9]+)-g/+\1.g/; s/-dirty$/+dirty/; s/-/~/g') ;;
*) DEB_VERSION=0~$(date -d "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S).$(echo "$VERSION" | tr - +) ;;
esac
export SOURCE_DATE_EPOCH MAINTAINER DEB_VERSION

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 130' INT TERM
rm -rf dist
mkdir dist

export FILES="$work/files" CHANGELOG="$work/changelog.gz"
gzip -9n <CHANGELOG.md >"$CHANGELOG"
mkdir -p "$FILES/completions"
git ls-files -z LICENSE README.md CHANGELOG.md docs | xargs -0 cp --parents -t "$FILES"
go build "$@" -o "$work/halter" ./app/cmd/halter
for shell in bash zsh fish; do
	"$work/halter" completion $shell >"$FILES/completions/halter.$shell"
done

for target in $TARGETS; do
	export GOOS="${target%/*}" GOARCH="${target#*/}"
	name=halter_${VERSION}_${GOOS}_$GOARCH
	echo "building $name"
	go build "$@" -o "$FILES/halter" ./app/cmd/halter
	sh tools/dist/licences.sh >"$FILES/THIRD-PARTY-LICENSES"
	chmod -R u=rwX,go=rX "$FILES"
	find "$FILES" -exec touch -d "@$SOURCE_DATE_EPOCH" {} +
	tar -C "$work" -c --sort=name --owner=0 --group=0 --numeric-owner \
		--transform "s/^files/$name/" -I 'gzip -n' -f "dist/$name.tar.gz" files
	if [ "$GOOS" = linux ]; then
		"$NFPM" package --config tools/dist/deb/nfpm.yaml --target "dist/$name.deb"
	fi
done

cd dist
sha256sum halter_* >SHA256SUMS
