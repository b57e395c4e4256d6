# tools/dist/build.sh sets the variables.
name: halter
version: ${DEB_VERSION}
version_schema: none
arch: ${GOARCH}
maintainer: ${MAINTAINER}
section: devel
description: |-
  runtime for AI agents that can be left alone
  The agent works in a sandbox, on a private copy of a project. Halter checks
  its claim to be done before any file changes, and a run survives a crash.
recommends: [ca-certificates, git]

contents:
  - {src: "${FILES}/halter", dst: /usr/bin/halter, expand: true}
  - {src: "${FILES}/completions/halter.bash", dst: /usr/share/bash-completion/completions/halter, expand: true}
  - {src: "${FILES}/completions/halter.zsh", dst: /usr/share/zsh/vendor-completions/_halter, expand: true}
  - {src: "${FILES}/completions/halter.fish", dst: /usr/share/fish/vendor_completions.d/halter.fish, expand: true}
  - {src: "${FILES}/LICENSE", dst: /usr/share/doc/halter/copyright, expand: true}
  - {src: "${FILES}/THIRD-PARTY-LICENSES", dst: /usr/share/doc/halter/, expand: true}
  - {src: "${FILES}/README.md", dst: /usr/share/doc/halter/, expand: true}
  - {src: "${FILES}/docs", dst: /usr/share/doc/halter/docs, type: tree, expand: true}
  - {src: "${CHANGELOG}", dst: /usr/share/doc/halter/, expand: true}
  - {src: tools/dist/deb/lintian-overrides, dst: /usr/share/lintian/overrides/halter, file_info: {mode: 0644}}
  - {src: tools/dist/deb/usr.bin.halter, dst: /usr/share/halter/apparmor/, file_info: {mode: 0644}}

scripts:
  postinstall: tools/dist/deb/postinst
  preremove: tools/dist/deb/prerm

deb:
  triggers:
    # Runs postinst again when AppArmor 4 arrives later, as in an upgrade from Ubuntu 22.04.
    interest_noawait: [/etc/apparmor.d/abi/4.0]
