#include "executors/pod/pod_script.h"

#include <algorithm>

#include "base/account.h"
#include "base/job_variables.h"
#include "base/lookup.h"
#include "base/text.h"
#include "executors/pod/launch_codec.h"
#include "executors/pod/node_helper.h"
#include "executors/pod/notices.h"
#include "executors/pod/rules.h"

namespace berth::pod {
namespace {

/// Its variables begin with berth_, so that none is taken for a user's.
constexpr const char* script_prelude = R"sh(
berth_folder=$(pwd) berth_status=0 berth_stopped= berth_copiers= berth_main= berth_told= berth_pid_file=
berth_program=$1 berth_door=$berth_folder/door berth_signals= berth_home=$HOME berth_path_of_node=$PATH berth_names=
berth_sidecars=
export BERTH_TMPDIR="$berth_folder/tmp"
[ -x "$berth_program" ] && export BERTH_PROGRAM="$berth_program" || berth_program=
printf %s "$berth_program" >program
# A shell has what it starts in the background ignore these two.
/usr/bin/env --default-signal=INT,QUIT true 2>/dev/null && berth_signals=--default-signal=INT,QUIT
echo $$ >pid
exec 9>&2
fail() { printf 'berth: %s\n' "$1" >&2; exit 127; }
kills_for_memory() {
  while IFS=: read -r _ berth_kind berth_path; do
    case $berth_kind in
      '') cat "/sys/fs/cgroup$berth_path/memory.events" ;;
      memory) cat "/sys/fs/cgroup/memory$berth_path/memory.oom_control" ;;
    esac
  done </proc/self/cgroup 2>/dev/null | while read -r berth_name berth_count; do
    [ "$berth_name" != oom_kill ] || echo "$berth_count"
  done
}
berth_earlier_kills=$(kills_for_memory)
limit() {
  prlimit --pid=$$ "--$1=$2:" || prlimit --pid=$$ "--$1=$(prlimit "--$1" --output=HARD --noheadings --raw):"
} 2>/dev/null
stop() { berth_stopped=1; trap '' TERM; true >stopped; kill -TERM -$$ 2>/dev/null; }
begin() {
  # A signal is lost on a program that is about to start, so the file is made before it is sent.
  [ -e stopped ] && exit 143
  [ -z "$berth_pid_file" ] || { read -r berth_pid _ </proc/self/stat && echo "$berth_pid" >>"$berth_pid_file"; }
  cd work || exit 127
  exec 9>&-
}
await_secrets() {
  until [ -e door/variables ] || [ "$berth_stopped" ]; do sleep 0.05; done
}
keep_order() {
  [ "$berth_program" ] || return
  mkfifo out err ready
  exec 3<>out 4<>err 5>out 6>err
  (trap '' TERM; exec "$berth_program" --pod-helper order 8>ready 3<out 4<err) &
  read -r _ <ready && berth_copiers=$! && exec >&5 2>&6
  exec 3>&- 4>&- 5>&- 6>&-
}
answer_door() {
  exec >/dev/null 2>&1
  mkfifo door/bell
  while [ -p door/bell ]; do
    read -r _ <door/bell && (rm -f host; berth_pid_file=host; program "$berth_program" --pod-helper host "$berth_door")
  done
}
await_steps() {
  berth_count=$((berth_grace * 10))
  while [ -S door/steps ] && read -r berth_pid <host && kill -0 "$berth_pid" && [ $((berth_count -= 1)) -gt 0 ]; do sleep 0.1; done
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
# Each run has a session of its own, which the SIGTERM to the pod's group does not reach.
sidecar() {
  trap : TERM
  berth_pid_file=sidecar-$1 berth_notice=$2 berth_pause=1
  shift 2
  until [ -e stopped ]; do
    berth_began=$(date +%s)
    (exec 2>&8 8>&-; program $(command -v setsid) "$@")
    read -r berth_pid <$berth_pid_file && rm $berth_pid_file && kill -KILL -$berth_pid
    [ -e stopped ] && return
    printf 'berth: %s\n' "$berth_notice" >&8
    [ $(($(date +%s) - berth_began)) -le 256 ] || berth_pause=1
    sleep $berth_pause
    berth_pause=$((berth_pause < 256 ? berth_pause * 2 : 256))
  done 8>&2 2>/dev/null
}
stop_sidecars() {
  berth_count=$(((berth_grace - $(date +%s) + ${berth_told:-$(date +%s)}) * 20))
  for berth_number in $berth_sidecars; do
    read -r berth_pid <sidecar-$berth_number && kill -TERM -$berth_pid || continue
    while kill -0 $berth_pid && [ $((berth_count -= 1)) -gt 0 ]; do sleep 0.05; done
    kill -KILL -$berth_pid
  done
}
finish() {
  stop
  [ -s failed ] && read -r berth_status <failed
  exec >/dev/null 2>&1
  stop_sidecars
  await_steps
  if [ "$berth_copiers" ]; then (sleep 5; kill -KILL $berth_copiers) & wait $berth_copiers; fi
  # In a cgroup that is not the task's own, the kill may have been a neighbour's.
  if [ "$(kills_for_memory)" != "$berth_earlier_kills" ] &&
    { [ $berth_status != 0 ] || grep -Eq '^(0:|[0-9]+:memory):.*[.]main' /proc/self/cgroup; }; then
    # 141 is SIGPIPE, if it was the copier of the output that was killed.
    berth_status=$((berth_status == 0 || berth_status == 141 ? 137 : berth_status))
    echo "$berth_memory_notice" >&9
    [ -z "$berth_error_file" ] || echo "$berth_memory_notice" >>"$berth_error_file"
  fi
  echo $berth_status >status
  rm -rf pid tmp door/*
  # Nomad may destroy the logs of a task that it has stopped, so berth gets a moment to copy the last words. That must
  # end before Nomad's SIGKILL, which comes after 30 s at the earliest, or the status would be lost.
  if [ "$berth_told" ] && [ ! -s failed ] && [ $(($(date +%s) - berth_told + 4)) -lt $((berth_grace < 30 ? berth_grace : 30)) ]; then
    sleep 2
  fi
  exit $berth_status
}
watch() {
  trap : TERM
  # The shell would add words of its own about a signal.
  { (exec 2>&7 7>&-; berth_pid_file=main; "$@") && return; } 7>&2 2>/dev/null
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
    berth_name=$berth_word berth_names=$berth_names,$berth_word
    trim "${berth_line#*=}"
    case $berth_word in \"*\" | \'*\') berth_word=${berth_word#?}; berth_word=${berth_word%?} ;; esac
    export "$berth_name=$berth_word"
  done <"$1"
}
trap 'stop; berth_told=$(date +%s)' TERM
trap finish USR1
)sh";

constexpr const char* script_opening = R"sh(
cd "$NOMAD_ALLOC_DIR" || exit 125
if ! mkdir berth-started 2>/dev/null; then
  status=
  [ -f berth/status ] && [ ! -L berth/status ] && read -r status <berth/status
  case $status in '' | *[!0-9]*) exit 125 ;; *) exit "$status" ;; esac
fi
mkdir -m 700 berth && cd berth || exit 125
umask 022
mkdir work tmp
)sh";

/// Secrets arrive in a folder that Nomad keeps in memory, and that it leaves open to all.
constexpr const char* script_door = R"sh(
[ ! -O / ] || { chown 0 "$NOMAD_SECRETS_DIR" && chmod 711 "$NOMAD_SECRETS_DIR"; } 2>/dev/null
mkdir -m 700 "$NOMAD_SECRETS_DIR/berth" && ln -s "$NOMAD_SECRETS_DIR/berth" door || exit 125
[ -f "$berth" ] && [ -O "$berth" ] || berth=$(PATH=$path:$PATH; command -v berth)
)sh";

constexpr const char* script_change_of_user = R"sh(
chmod o-rwx "$NOMAD_ALLOC_DIR/logs"
group=$(id -g -- "$user" 2>/dev/null) || { printf 'berth: this node has no user %s\n' "$user" >&2; exit 127; }
home=$(getent passwd -- "$user" | cut -d: -f6) shell=$(getent passwd -- "$user" | cut -d: -f7)
chown -R -- "$user:$group" $([ -L door ] && echo door/) .
exec env -i PATH="$PATH" HOME="$home" USER="$user" LOGNAME="$user" SHELL="${shell:-/bin/sh}" HOSTNAME="$(uname -n)" \
  setpriv --reuid "$user" --regid "$group" --init-groups sh ./pod "$berth"
)sh";

bool is_shell_name(const std::string& name) {
  const auto plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, plain);
}

std::string exports(const Launch& pod, const ScriptSetting& setting) {
  std::string lines;
  for (const auto& [name, text] : pod.file_variables)
    lines += formatted("export {}=\"$berth_folder/{}\"\n", name, name);
  if (waits_for_secrets(pod))
    lines += ". \"$berth_door/variables\"\n[ \"$berth_is_whole\" ] || fail 'the sealed environment has not arrived'\n";
  if (pod.secret_variables.contains(credential_variable))
    lines += formatted("export {}=\"$berth_door/token\"\n", credential_file_variable);
  for (const auto& [name, value] : pod.base_environment) {
    if (!is_shell_name(name) || pod.secret_variables.contains(name)) continue;
    if (setting.is_in_image) lines += formatted("[ \"${{{}+set}}\" ] || ", name);
    lines += formatted("export {}={}\n", name, shell_quoted(value));
  }
  return pod.environment_file.empty() ? lines
                                      : formatted("{}read_variables {}\n", lines, shell_quoted(pod.environment_file));
}

/// A function that becomes its arguments, in the surroundings of the program.
std::string program_function(const Launch& pod, const Program& program, const ScriptSetting& setting) {
  std::string lines = "program() {\nbegin\n" + exports(pod, setting);
  const std::string directory = shell_quoted(program.directory);
  const std::string otherwise =
      pod.fallback_directory.empty()
          ? "fail 'cannot enter '" + directory
          : formatted("{{ printf 'berth: %s\\n' {} >&2; cd -- {}; }}",
                      shell_quoted(fallback_notice(program.directory, pod.fallback_directory)),
                      shell_quoted(pod.fallback_directory));
  if (!program.directory.empty() && !has_image(program))
    lines += formatted("cd -- {} 2>/dev/null || {}\n", directory, otherwise);
  // The host of steps is started in the same way, and has no use for it.
  if (const std::string input = shell_quoted(pod.input_file); !pod.input_file.empty())
    lines +=
        formatted("[ \"$berth_pid_file\" = host ] || {{ [ -r {0} ] || fail 'cannot read '{0}; exec <{0}; }}\n", input);
  lines += "exec /usr/bin/env $berth_signals --";
  for (const auto& [name, value] : program.environment)
    lines += formatted(" {}={}", shell_quoted(name), shell_quoted(value));
  if (has_image(program)) lines += formatted(" {}=\"$berth_names\"", file_variables_variable);
  return lines + " \"$@\"\n}\n";
}

/// What comes before the words of a command.
std::string starter_of(const Launch& pod, const Program& program) {
  if (has_image(program)) {
    return formatted(
        R"( "$berth_program" --pod-helper container {} "$berth_home" "$berth_path_of_node" "$berth_folder")",
        shell_quoted(encode(container_of(pod, program))));
  }
  // env would take a program with = in its name for a variable.
  return contains(program.command.front(), '=') ? R"( /bin/sh -c 'exec "$0" "$@"')" : "";
}

std::string command_words(const Launch& pod, const Program& program) {
  const bool is_last = &program == &pod.programs.back();
  if (is_last && pod.interaction != Interaction::None && !has_image(program))
    return R"( "$berth_program" --pod-helper host "$berth_door" main)";
  std::string words = starter_of(pod, program);
  for (const std::string& word : program.command)
    words += is_last && !pod.script.empty() && &word == program.command.data() ? R"( "$berth_folder/script")"
                                                                               : " " + shell_quoted(word);
  return words;
}

std::string shell_settings(const Launch& pod) {
  std::ostringstream lines;
  if (pod.umask) lines << "umask " << std::oct << *pod.umask << std::dec << "\n";
  for (const auto& [name, most] : pod.limits)
    lines << "limit " << shell_quoted(name) << " " << (most < 0 ? "unlimited" : std::to_string(most)) << "\n";
  return lines.str();
}

std::string truncation_of_output(const Launch& pod) {
  std::string lines;
  for (const std::string& file : {pod.output_file, pod.error_file}) {
    if (pod.truncates_output && !file.empty()) lines += formatted("true 2>/dev/null >{}\n", shell_quoted(file));
  }
  return lines;
}

/// One file takes both streams through one pipe, since a shell has no other way to keep their order.
std::string copies_of_output(const Launch& pod) {
  const std::string output = shell_quoted(pod.output_file);
  const std::string errors = shell_quoted(pod.error_file);
  if (pod.error_file.empty())
    return pod.output_file.empty() ? "keep_order\n" : formatted("copy out {}\nexec >out\n", output);
  const std::string errors_apart = formatted("copy err {} >&2; exec 2>err", errors);
  if (pod.output_file.empty()) return errors_apart + "\n";
  return formatted("copy out {}\nif [ {} -ef {} ]; then exec >out 2>&1; else {}; exec >out; fi\n", output, output,
                   errors, errors_apart);
}

std::string users_part(const Launch& pod, const ScriptSetting& setting) {
  const std::string notice = "berth: " + memory_notice(std::max(pod.memory_bytes, pod.memory_limit_bytes));
  std::string script = formatted("berth_grace={} berth_error_file={} berth_memory_notice={}{}{}{}", pod.grace_seconds,
                                 shell_quoted(pod.error_file), shell_quoted(notice), script_prelude,
                                 shell_settings(pod), truncation_of_output(pod) + copies_of_output(pod));
  if (pod.interaction != Interaction::None)
    script += formatted("[ \"$berth_program\" ] || fail {}\n", shell_quoted(no_berth_notice));
  if (std::ranges::any_of(pod.programs, has_image))
    script += formatted("[ \"$berth_program\" ] || fail {}\n", shell_quoted(no_berth_for_images_notice));
  if (waits_for_secrets(pod)) script += "await_secrets\n";
  const Program* first_main = find_by(pod.programs, &Program::role, Program::Role::Main);
  for (const Program& program : pod.programs) {
    const bool is_main = program.role == Program::Role::Main;
    script += "if [ \"$berth_stopped\" ]; then [ $berth_status != 0 ] || berth_status=143; finish; fi\n" +
              program_function(pod, program, setting);
    if (&program == first_main && pod.interaction == Interaction::None && !has_image(program))
      script += "[ -z \"$berth_program\" ] || { answer_door & }\n";
    // A shell waits for one child at a time, so each main program has another that tells of its failure.
    std::string starter = is_main ? "watch program" : "program";
    if (program.role == Program::Role::Sidecar)
      starter = formatted("berth_sidecars=\"{0} $berth_sidecars\"\nsidecar {0} {1}", &program - pod.programs.data(),
                          shell_quoted(sidecar_notice(program.name)));
    script += formatted("{}{} &\n", starter, command_words(pod, program));
    if (program.role == Program::Role::Init) script += "await $!\n";
    if (is_main) script += "berth_main=\"$berth_main $!\"\n";
  }
  return script + "await $berth_main\nfinish\n";
}

}  // namespace

std::string pod_script(const Launch& pod, const ScriptSetting& setting) {
  std::string script = formatted("berth= path=$PATH PATH={}{}", default_path, script_opening);
  if (setting.berth_program) script += formatted("berth={}{}", shell_quoted(*setting.berth_program), script_door);
  script += formatted("printf %s {} >pod\n", shell_quoted(users_part(pod, setting)));
  Environment files = pod.file_variables;
  if (!pod.script.empty()) files["script"] = pod.script;
  for (const auto& [name, text] : files)
    script += formatted("printf %s {} >{}; chmod 700 {}\n", shell_quoted(text), name, name);
  return script + (setting.as_root ? formatted("user={}{}", shell_quoted(pod.user), script_change_of_user)
                                   : "PATH=$path exec /bin/sh ./pod \"$berth\"\n");
}

bool waits_for_secrets(const Launch& pod) {
  return std::ranges::any_of(pod.secret_variables, [](const std::string& name) { return name != credential_variable; });
}

std::string secrets_text(const Launch& pod) {
  const std::string* credential = lookup(pod.base_environment, credential_variable);
  std::string text = (credential ? *credential : "") + "\n";
  for (const std::string& name : pod.secret_variables) {
    const std::string assignment = shell_quoted(formatted("{}={}", name, pod.base_environment.at(name)));
    // The rest, such as bash's functions, goes to env before the command.
    if (name != credential_variable)
      text += is_shell_name(name) ? formatted("command export {} 2>/dev/null\n", assignment)
                                  : formatted("set -- {} \"$@\"\n", assignment);
  }
  return text + (waits_for_secrets(pod) ? "berth_is_whole=1\n" : "");
}

}  // namespace berth::pod
