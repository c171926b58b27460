#include "executors/nomad/pod_script.h"

#include <berth/account.h>

#include <algorithm>

namespace berth::nomad {
namespace {

/// Its variables begin with berth_, so that none is taken for a user's.
constexpr const char* script_prelude = R"sh(
berth_folder=$(pwd) berth_status=0 berth_stopped= berth_copiers= berth_main=
fail() { printf 'berth: %s\n' "$1" >&2; exit 127; }
stop() { berth_stopped=1; trap '' TERM; true >stopped; kill -TERM -$$ 2>/dev/null; }
begin() {
  # A signal is lost on a program that is about to start, so the file is made before it is sent.
  [ -e stopped ] && exit 143
  cd work || exit 127
}
await() {
  for berth_child; do
    # A signal ends the wait, and not the child.
    berth_before=$berth_stopped
    wait "$berth_child"
    berth_code=$?
    if [ "$berth_before" != "$berth_stopped" ] && [ $berth_code -gt 128 ]; then wait "$berth_child"; berth_code=$?; fi
    if [ $berth_status = 0 ] && [ $berth_code != 0 ]; then berth_status=$berth_code; stop; fi
  done
}
finish() {
  stop
  [ -s failed ] && read -r berth_status <failed
  exec >&- 2>&-
  if [ "$berth_copiers" ]; then (sleep 5; kill -KILL $berth_copiers) & wait $berth_copiers; fi
  exit $berth_status
}
watch() {
  trap : TERM
  ("$1") && return
  berth_code=$?
  [ -s failed ] || echo $berth_code >failed
  trap '' TERM
  (sleep "$berth_grace"; kill -USR1 $$) >/dev/null 2>&1 &
  kill -TERM $$
  return $berth_code
}
copy() {
  true 2>/dev/null >>"$2" || fail "cannot write $2"
  mkfifo "$1"
  (trap '' TERM; exec tee -a -- "$2" <"$1") &
  berth_copiers="$berth_copiers $!"
}
trim() { berth_word=${1#"${1%%[![:space:]]*}"}; berth_word=${berth_word%"${berth_word##*[![:space:]]}"}; }
read_variables() {
  [ -f "$1" ] && [ -r "$1" ] || fail "cannot read $1"
  berth_number=0
  while IFS= read -r berth_line || [ "$berth_line" ]; do
    berth_number=$((berth_number + 1))
    trim "${berth_line#"$(printf '\357\273\277')"}"
    berth_line=${berth_word#export }
    trim "${berth_line%%=*}"
    case $berth_line in '' | '#'*) continue ;; *=*) ;; *) berth_word= ;; esac
    case $berth_word in '' | [0-9]* | *[!A-Za-z0-9_]*) fail "$1:$berth_number: expected NAME=VALUE" ;; esac
    berth_name=$berth_word
    trim "${berth_line#*=}"
    case $berth_word in \"*\" | \'*\') berth_word=${berth_word#?}; berth_word=${berth_word%?} ;; esac
    export "$berth_name=$berth_word"
  done <"$1"
}
trap stop TERM
trap finish USR1
)sh";

constexpr const char* script_opening = R"sh(
path=$PATH PATH=/usr/local/bin:/usr/bin:/bin
mkdir -m 700 "$NOMAD_ALLOC_DIR/berth" && cd "$NOMAD_ALLOC_DIR/berth" || exit 125
umask 022
mkdir work
)sh";

constexpr const char* script_change_of_user = R"sh(
chmod o-rwx "$NOMAD_ALLOC_DIR/logs"
group=$(id -g -- "$user" 2>/dev/null) || { printf 'berth: this node has no user %s\n' "$user" >&2; exit 127; }
home=$(getent passwd -- "$user" | cut -d: -f6)
chown -R -- "$user:$group" .
exec env -i PATH="$PATH" HOME="$home" USER="$user" LOGNAME="$user" \
  setpriv --reuid "$user" --regid "$group" --init-groups sh ./pod
)sh";

bool is_shell_name(const std::string& name) {
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, plain);
}

/// The body of a function that becomes the program.
std::string program_lines(const Launch& pod, const Program& program) {
  std::string lines = "begin\n";
  for (const auto& [name, value] : pod.base_environment) {
    if (is_shell_name(name)) lines += "export " + name + "=" + shell_quoted(value) + "\n";
  }
  if (!pod.environment_file.empty()) lines += "read_variables " + shell_quoted(pod.environment_file) + "\n";
  const std::string directory = shell_quoted(program.directory);
  if (!program.directory.empty())
    lines += "cd -- " + directory + " 2>/dev/null || fail 'cannot enter '" + directory + "\n";
  lines += "exec /usr/bin/env --";
  for (const auto& [name, value] : program.environment) lines += " " + shell_quoted(name) + "=" + shell_quoted(value);
  const bool is_script = !pod.script.empty() && &program == &pod.programs.back();
  // env would take a program with = in its name for a variable.
  if (program.command.front().find('=') != std::string::npos) lines += R"( /bin/sh -c 'exec "$0" "$@"')";
  for (const std::string& word : program.command) {
    lines += is_script && &word == program.command.data() ? R"( "$berth_folder/script")" : " " + shell_quoted(word);
  }
  return lines + "\n";
}

std::string users_part(const Launch& pod) {
  std::string script = "berth_grace=" + std::to_string(pod.grace_seconds) + script_prelude;
  if (!pod.output_file.empty()) script += "copy out " + shell_quoted(pod.output_file) + "\n";
  if (!pod.error_file.empty()) script += "copy err " + shell_quoted(pod.error_file) + " >&2\n";
  script += std::string(pod.output_file.empty() ? "" : "exec >out\n") + (pod.error_file.empty() ? "" : "exec 2>err\n");
  for (const Program& program : pod.programs) {
    script += "if [ \"$berth_stopped\" ]; then [ $berth_status != 0 ] || berth_status=143; finish; fi\n";
    // A shell waits for one child at a time, so each main program has another that tells of its failure.
    script += "program() {\n" + program_lines(pod, program) +
              (program.role == Program::Role::Main ? "}\nwatch program &\n" : "}\nprogram &\n");
    if (program.role == Program::Role::Init) script += "await $!\n";
    if (program.role == Program::Role::Main) script += "berth_main=\"$berth_main $!\"\n";
  }
  return script + "await $berth_main\nfinish\n";
}

}  // namespace

std::string pod_script(const Launch& pod, bool as_root) {
  std::string script = script_opening + ("printf %s " + shell_quoted(users_part(pod)) + " >pod\n");
  if (!pod.script.empty()) script += "printf %s " + shell_quoted(pod.script) + " >script; chmod 700 script\n";
  return script +
         (as_root ? "user=" + shell_quoted(pod.user) + script_change_of_user : "PATH=$path exec /bin/sh ./pod\n");
}

}  // namespace berth::nomad
