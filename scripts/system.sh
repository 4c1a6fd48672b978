# Shared by install.sh and scripts/setup: finding Python and Chromium, and the system's package manager.

fail() {
  echo "$*" >&2
  exit 2
}

find_python() {
  for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
    if "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      command -v "$python"
      return
    fi
  done
  fail "Python 3.11 or newer is needed. Install it, then run this again."
}

have_chromium() {
  [ -n "${BROWSER_WORKBENCH_CHROMIUM:-}" ] && return
  for name in chromium chromium-browser google-chrome google-chrome-stable microsoft-edge chrome; do
    command -v "$name" >/dev/null && return
  done
  for app in "Google Chrome" Chromium "Microsoft Edge" "Brave Browser"; do
    [ -d "/Applications/$app.app" ] && return
  done
  return 1
}

# install_package PACKAGE TITLE
install_package() {
  if command -v apt-get >/dev/null; then
    steps="apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $1"
  elif command -v dnf >/dev/null; then
    steps="dnf install -y $1"
  elif command -v pacman >/dev/null; then
    steps="pacman -S --needed --noconfirm $1"
  elif command -v zypper >/dev/null; then
    steps="zypper --non-interactive install $1"
  elif command -v apk >/dev/null; then
    steps="apk add $1"
  elif command -v brew >/dev/null; then
    brew install "$([ "$1" = chromium ] && echo google-chrome || echo "$1")"
    return
  else
    fail "$2 is needed, and no known package manager is here. Install it, then run this again."
  fi
  echo "Installing $2..." >&2
  if [ "$(id -u)" = 0 ]; then
    sh -c "$steps" >/dev/null
    return
  fi
  answer=no
  if [ -t 0 ] && command -v sudo >/dev/null; then
    printf 'That needs: sudo sh -c "%s"\nRun it? [y/N] ' "$steps" >&2
    read -r answer
  fi
  case "$answer" in
    [yY]*) sudo sh -c "$steps" ;;
    *) fail "$2 is needed. As root, run: $steps" ;;
  esac
}
