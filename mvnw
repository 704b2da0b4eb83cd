#!/bin/sh
# Runs the Maven version pinned in .mvn/wrapper/maven-wrapper.properties, and fetches it on first use:
# from the repository at MVNW_REPOURL if that is set, otherwise through an installed mvn and its settings.
set -eu

project=$(cd "$(dirname "$0")" && pwd)
version=$(sed -n 's/^mavenVersion=//p' "$project/.mvn/wrapper/maven-wrapper.properties" | tr -d '\r')
distributions=${MAVEN_USER_HOME:-$HOME/.m2}/wrapper/dists
maven=$distributions/apache-maven-$version
archive=apache-maven-$version-bin.tar.gz

fail() {
    echo "mvnw: $1" >&2
    exit 1
}

download() {
    if [ -n "${MVNW_REPOURL:-}" ]; then
        url=${MVNW_REPOURL%/}/org/apache/maven/apache-maven/$version/$archive
        if command -v curl >/dev/null; then
            curl -fsSL -o "$archive" "$url"
        elif command -v wget >/dev/null; then
            wget -q -O "$archive" "$url"
        else
            fail "MVNW_REPOURL needs curl or wget, and neither is installed."
        fi
    elif command -v mvn >/dev/null; then
        mvn -B -q org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
            "-Dartifact=org.apache.maven:apache-maven:$version:tar.gz:bin" -DoutputDirectory=. >&2
    else
        fail "cannot get Maven $version. Install any mvn, or set MVNW_REPOURL to a Maven repository's address."
    fi
}

if [ ! -x "$maven/bin/mvn" ]; then
    mkdir -p "$distributions"
    scratch=$(mktemp -d "$distributions/download.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    (cd "$scratch" && download && tar -xzf "$archive") || fail "Maven $version was not installed."
    [ -d "$maven" ] || mv "$scratch/apache-maven-$version" "$maven"
    rm -rf "$scratch"
    trap - EXIT
fi

exec "$maven/bin/mvn" "$@"
