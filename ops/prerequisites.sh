# shellcheck shell=bash
# Finds, and on request installs, what the build and its throwaway servers need.
# Sourced by ops/demo, ops/test and .ci/run.

cache=$HOME/.cache/bloomgate
# The lab looks for servers in the same places.
PATH=$PATH:/usr/sbin:$cache/bin
emulated_sysroot=/usr/x86_64-linux-gnu

fail() {
  echo "$*" >&2
  exit 1
}

on_path() {
  command -v "$1" >/dev/null
}

has_jdk() {
  local version
  version=$("${JAVA_HOME:+$JAVA_HOME/bin/}javac" -version 2>&1) || return 1
  [[ $version =~ javac\ ([0-9]+) ]] && ((BASH_REMATCH[1] >= 17))
}

has() {
  case $1 in
    jdk) has_jdk ;;
    maven) on_path mvn ;;
    mariadb) on_path mariadbd && on_path mariadb-install-db && on_path mariadb ;;
    redis) on_path redis-server ;;
    shellcheck | openssl | docker-compose | systemd-analyze | chromium | chromedriver | promtool) on_path "$1" ;;
    emulator) [[ $(uname -m) == x86_64 ]] || { on_path qemu-x86_64 && [[ -d $emulated_sysroot/lib ]]; } ;;
    mysql-*) [[ -x $cache/$1/bin/mysqld ]] && has emulator ;;
    *) fail "Unknown prerequisite: $1" ;;
  esac
}

# The -core and -tools packages hold the programs alone: no system service is created or started.
debian_packages() {
  case $1 in
    jdk) echo default-jdk-headless ;;
    mariadb) echo mariadb-server-core mariadb-client-core ;;
    redis) echo redis-tools ;;
    systemd-analyze) echo systemd ;;
    chromedriver) echo chromium-driver ;;
    emulator) echo qemu-user libc6-amd64-cross ;;
    *) echo "$1" ;;
  esac
}

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_with_apt() {
  local name names packages=()
  for name in "$@"; do
    read -ra names <<<"$(debian_packages "$name")"
    packages+=("${names[@]}")
  done
  if ((EUID != 0)) && ! on_path sudo; then
    fail "Missing: $*. As root, run: apt-get install --no-install-recommends ${packages[*]}"
  fi
  echo "Installing with apt-get: ${packages[*]}"
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-remove --no-install-recommends "${packages[@]}"
}

# Debian's redis-server package adds only a service, and this same link to the program in redis-tools.
link_debian_redis() {
  if ! has redis && on_path apt-get && on_path redis-check-rdb; then
    mkdir -p "$cache/bin"
    ln -sf "$(command -v redis-check-rdb)" "$cache/bin/redis-server"
  fi
}

# Installs those of the named prerequisites that are missing, and says so.
provide() {
  local name missing=()
  link_debian_redis
  for name in "$@"; do
    has "$name" || missing+=("$name")
  done
  ((${#missing[@]} > 0)) || return 0

  if on_path apt-get; then
    install_with_apt "${missing[@]}"
    link_debian_redis
  elif on_path brew; then
    echo "Installing with Homebrew: ${missing[*]}"
    brew install "${missing[@]}"
  else
    fail "Missing: ${missing[*]}. Install with your package manager, and run this again."
  fi
  for name in "${missing[@]}"; do
    has "$name" || fail "Installed $name, but still cannot find a usable one. Check PATH and JAVA_HOME."
  done
}

# provide_mysql SERIES VERSION. Debian has no MySQL, and conda-forge builds it for x86-64 only.
provide_mysql() {
  local home=$cache/mysql-$1
  provide emulator
  has "mysql-$1" && return
  on_path micromamba ||
    fail "MySQL $1 comes from conda-forge, through micromamba. Install micromamba as the Mamba manual describes" \
      "(with Homebrew: brew install micromamba), put it on PATH, and run this again."
  echo "Installing with micromamba: mysql-server $2, into $home"
  rm -rf "$home"
  # On Arm, micromamba cannot detect the C library that qemu will supply.
  [[ $(uname -m) == x86_64 ]] || local -x CONDA_OVERRIDE_GLIBC=2.36
  if ! micromamba create -y -q --platform linux-64 -p "$home" -c conda-forge "mysql-server=$2"; then
    rm -rf "$home"
    fail "Could not install MySQL $2."
  fi
}

# Debian 12 has promtool only in the prometheus package, which would start a service. So it is unpacked, not installed.
provide_promtool() {
  local package=prometheus download
  on_path promtool && return
  on_path apt-get || fail "Missing: promtool, which comes with Prometheus. Put it on PATH, and run this again."
  as_root apt-get update -qq
  if apt-cache show promtool 2>/dev/null | grep '^Filename:' >/dev/null; then package=promtool; fi
  echo "Unpacking promtool from Debian's $package package, into $cache/bin"
  download=$(mktemp -d)
  (cd "$download" && apt-get download -qq "$package" && dpkg-deb -x ./*.deb .)
  install -D "$download/usr/bin/promtool" "$cache/bin/promtool"
  rm -rf "$download"
}

require_jdk() {
  has jdk || fail "This needs a JDK, 17 or later. Put its javac on PATH, or point JAVA_HOME at it."
}
