#!/usr/bin/env bash
# ./install.sh [ARGS]       installs Browser Workbench for this user, then runs `browser ARGS`
# ./install.sh --uninstall  stops the service, removes the program, and keeps sessions, settings and files
set -euo pipefail

source_folder=$(cd "$(dirname "$0")" && pwd)
. "$source_folder/scripts/system.sh"

app="${XDG_DATA_HOME:-$HOME/.local/share}/browser-workbench-app"
bin="$HOME/.local/bin"
path_line='export PATH="$HOME/.local/bin:$PATH" # added by Browser Workbench'
start_files=("$HOME/.profile" "$HOME/.bashrc" "$HOME/.zshrc")

command_is_ours() {
  [ "$(readlink "$bin/browser" 2>/dev/null)" = "$app/current/bin/browser" ]
}

# Whether a process runs on that environment's Python.
in_use() {
  processes=$(ps -A -ww -o args= 2>/dev/null || true)
  case "$processes" in *"/$(basename "$1")/bin/"*) return 0 ;; esac
  return 1
}

uninstall() {
  if [ -e "$app/current" ] && ! "$app/current/bin/browser" service before-removal; then
    echo "The service could not be removed, for the reason above. Delete any browser-workbench-* file in" \
      "~/.config/systemd/user or ~/Library/LaunchAgents." >&2
  fi
  if command_is_ours; then rm "$bin/browser"; fi
  rm -rf "$app"
  for file in "${start_files[@]}"; do
    if grep -qsxF "$path_line" "$file"; then
      kept=$(grep -vxF "$path_line" "$file" || true)
      printf '%s\n' "$kept" >"$file"
    fi
  done
  echo "Browser Workbench is removed. Your sessions, settings and files were kept."
}

fingerprint() {
  (cd "$source_folder" && find pyproject.toml constraints.txt browser_workbench extension migrations prompts \
    -type f ! -name '*.pyc' -print0 | sort -z | xargs -0 cksum | cksum)
}

build_environment() {
  python=$(find_python) || exit
  if command -v uv >/dev/null 2>&1 && uv --version >/dev/null 2>&1; then
    uv venv --quiet --allow-existing --python "$python" "$1" &&
      (cd "$source_folder" && uv pip install --quiet --python "$1/bin/python" --compile-bytecode \
        --reinstall-package browser-workbench --constraint constraints.txt .)
  else
    "$python" -c 'import ensurepip' 2>/dev/null || install_package python3-venv "Python's venv module"
    "$python" -m venv "$1" &&
      "$1/bin/python" -m pip install --quiet --disable-pip-version-check \
        --constraint "$source_folder/constraints.txt" "$source_folder"
  fi && "$1/bin/browser" --version >/dev/null
}

# Each version gets an environment of its own, and `current` moves only once the new one works.
install() {
  wanted=$(fingerprint)
  if [ "$(cat "$app/current/fingerprint" 2>/dev/null)" = "$wanted" ] && "$app/current/bin/python" -c '' 2>/dev/null; then
    return
  fi
  echo "Installing Browser Workbench..." >&2
  mkdir -p "$app"
  environment=$(mktemp -d "$app/env.XXXXXX")
  if ! build_environment "$environment"; then
    rm -rf "$environment"
    fail "The installation failed, for the reason above. Any earlier version still works."
  fi
  echo "$wanted" >"$environment/fingerprint"
  echo "$source_folder" >"$environment/installed-from"
  previous=$(readlink "$app/current" 2>/dev/null || true)
  ln -sfn "$environment" "$app/current"
  "$environment/bin/browser" service after-update ||
    echo "The service could not be replaced, for the reason above. \`browser service start\` tries again." >&2
  # A workbench or a service that is still running may yet import from an earlier one.
  for old in "$app"/env.*; do
    [ "$old" = "$environment" ] || [ "$old" = "$previous" ] || in_use "$old" || rm -rf "$old"
  done
}

put_on_path() {
  mkdir -p "$bin"
  if ! command_is_ours; then
    [ ! -e "$bin/browser" ] || fail "$bin/browser is another program. Move it away, then run this again."
    ln -sfn "$app/current/bin/browser" "$bin/browser"
  fi
  case ":$PATH:" in *":$bin:"*) return ;; esac
  touch "$HOME/.profile"
  case "${SHELL:-}" in */zsh) touch "$HOME/.zshrc" ;; */bash) touch "$HOME/.bashrc" ;; esac
  for file in "${start_files[@]}"; do
    if [ -f "$file" ] && ! grep -qxF "$path_line" "$file"; then printf '\n%s\n' "$path_line" >>"$file"; fi
  done
  echo "In a new terminal the command is \`browser\`. In this one it is $bin/browser." >&2
}

if [ "${1:-}" = --uninstall ]; then
  uninstall
  exit
fi
install
put_on_path
have_chromium || install_package chromium "Chromium"
exec "$bin/browser" "$@"
