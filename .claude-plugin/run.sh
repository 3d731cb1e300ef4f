#!/bin/sh
# Run tyl for the Claude Code plugin. As a session starts, first install tyl and make a vault where that is needed.
# usage: run.sh mcp | hook [ARGS] | start [ARGS] | report

source=$(cd "${0%/*}/.." && pwd)
data=${CLAUDE_PLUGIN_DATA:?}
settings=${CLAUDE_CONFIG_DIR:-$HOME/.claude}/settings.json
config=$HOME/.config/tyl

# Which tyl to run, and which copy of the plugin installed it. The second is empty for the user's own tyl.
read_record() {
    tyl='' installed_from=''
    [ ! -f "$data/record" ] || { read -r tyl && read -r installed_from; } <"$data/record"
}

is_ready() { [ -x "$tyl" ] && [ "${installed_from:-$source}" = "$source" ]; }

# Claude Code reports a server that exits as failed, so this one stays, without tools.
stand_by() {
    [ "$1" = mcp ] || { cat >/dev/null && exit 0; }
    while read -r request; do
        id=$(printf '%s\n' "$request" | sed -nE 's/.*"id": *([0-9]+|"[^"]*").*/\1/p')
        case $request in
        *'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"tyl","version":"0"}}' ;;
        *'"ping"'*) reply='"result":{}' ;;
        *) reply='"error":{"code":-32601,"message":"Method not found"}' ;;
        esac
        [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
    done
    exit 0
}

# Never from a relative folder on the PATH, which would be the project's.
find_program() {
    for found in "$(command -v "$1")" "$HOME/.local/bin/$1"; do
        case $found in /*) [ -x "$found" ] && echo "$found" && return ;; esac
    done
    return 1
}

install_tyl() {
    if ! uv=$(find_program uv); then
        uv=$data/uv/bin/uv
        [ -x "$uv" ] || { python3 -m venv uv && uv/bin/python -m pip install --quiet uv; } || return
    fi
    "$uv" tool install --python 3.15 --reinstall-package tyl "$source" || return
    tyl=$("$uv" tool dir --bin)/tyl installed_from=$source
}

set_up() {
    cd "$data" || return
    is_first=${tyl:-yes}
    if [ -n "$installed_from" ] || ! tyl=$(find_program tyl); then
        install_tyl || return
    fi
    # Only once, and not over the user's settings: a vault that has gone missing must not be replaced by an empty one.
    if [ "$is_first" = yes ] && [ ! -e "$config/config.toml" ]; then
        if "$tyl" init --no-agents; then touch new; else touch no-vault; fi
    fi
    mkdir -p "$config"
    printf '%s\n%s\n' "$tyl" "$installed_from" >record.new && mv record.new record
}

# The server and the hooks start together. One sets up, and the others wait for it.
set_up_once() {
    mkdir -p "$data"
    has_waited=''
    until (set -C && echo $$ >"$data/lock") 2>/dev/null; do
        sleep 1
        has_waited=yes
        if holder=$(cat "$data/lock" 2>/dev/null) && ! kill -0 "$holder" 2>/dev/null; then
            rm -f "$data/lock" "$data/failed"
        fi
    done
    read_record
    if ! is_ready && ! { [ "$has_waited" ] && [ -e "$data/failed" ]; }; then
        rm -f "$data/failed"
        (set_up) </dev/null >"$data/setup.log" 2>&1 || touch "$data/failed"
        read_record
    fi
    rm -f "$data/lock"
}

say() { printf '{"systemMessage": "tyl · %s"}\n' "$(printf '%s' "$*" | sed 's/[\\"]/\\&/g')"; }

report() {
    if ! is_ready; then
        say "The plugin could not install tyl, which takes uv or python3, and the network." \
            "$data/setup.log says why, and the next session tries again."
    elif [ -e "$data/no-vault" ] && [ ! -e "$config/config.toml" ]; then
        say "Nothing is remembered yet, since no vault could be made at ~/tyl. $data/setup.log says why." \
            "Run \`$tyl init PATH\` in a terminal to make one elsewhere."
    elif rm "$data/new" 2>/dev/null; then
        say "Your memory is in ~/tyl. To learn from a session, tyl sends a redacted digest of it through Claude Code," \
            "on your account. Run \`$tyl init\` in a terminal to take in past sessions and connect other agents."
    fi
}

read_record
# The entries of `tyl install` do all of this already.
grep -Eqs '"command": *"[^"]*/tyl('"'"'? hook|\.exe")' "$settings" && stand_by "$1"
# Claude Code's folder is from another machine, as in a container, and tyl is not wanted here.
[ -n "$tyl" ] && [ ! -d "$config" ] && stand_by "$1"

[ "$1" = hook ] || is_ready || set_up_once
[ "$1" != report ] || { report && stand_by "$1"; }
[ -x "$tyl" ] || stand_by "$1"
[ "$1" != start ] || { shift && set -- hook "$@"; }
exec "$tyl" "$@"
