# Sourced with a scratch folder: puts on PATH the programs that the tests drive, fetching those that are missing.
# Fetching takes Debian and root, and micromamba for Docker Compose. Elsewhere, install the programs first.
tools=$1/tools
export PATH=$tools/usr/bin:$tools/compose/bin:$PATH
has() { command -v "$1" >/dev/null; }

packages=()
has chromium || packages+=(chromium)
has java || packages+=(default-jre-headless)
has mvn || packages+=(maven)
[[ -d /usr/lib/postgresql ]] || has initdb || packages+=(postgresql)
has openssl || packages+=(openssl)
if ((${#packages[@]})) || ! has promtool || ! has prometheus; then
    apt-get update -qq
fi
if ((${#packages[@]})); then
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
fi

if ! has promtool || ! has prometheus; then
    # Unpacked, because installing the package would also start a server.
    mkdir -p "$tools"
    (cd "$tools" && apt-get download -qq -o APT::Sandbox::User=root prometheus && dpkg --extract prometheus_*.deb .)
fi

if ! has docker-compose && ! docker compose version >/dev/null 2>&1; then
    # Debian 12 has only the first version, which does not know today's file format.
    micromamba create --quiet --yes --prefix "$tools/compose" --channel conda-forge docker-compose
fi
