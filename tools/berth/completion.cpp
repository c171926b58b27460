#include <iostream>

#include "tools/berth/commands.h"

namespace berth::tools {
namespace {

/// It asks berth itself for the flags and the names, so it cannot go out of date.
constexpr const char* completion_function = R"sh(_berth_words() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]} command= choices= site=() i
  for ((i = 1; i < COMP_CWORD; i++)); do
    case ${COMP_WORDS[i]} in
      --) return ;;
      --db | --server | --now | -n | --namespace)
        site+=("${COMP_WORDS[i++]}")
        [[ ${COMP_WORDS[i]} == = ]] && ((i++))
        site+=("${COMP_WORDS[i]/#\~/$HOME}")
        [[ ${site[-2]} != --db || -e ${site[-1]} ]] || ((i >= COMP_CWORD)) || return ;;
      -*) ;;
      *) command=${command:-${COMP_WORDS[i]}} ;;
    esac
  done
  _berth_names() { berth "${site[@]}" get "$1" -o name 2>/dev/null | cut -d/ -f2; }
  case $command:$previous:$word in
    *:*:-*) choices=$(berth $command --help | grep -oE -- '(^  |,)--[a-z-]+' | tr -d ' ,') ;;
    *:--db:* | apply:* | import:* | simulate:* | delete:-f:*) ;;
    :*) choices=$_berth_commands ;;
    *:--queue:* | *:-q:*) choices=$(_berth_names lq) ;;
    *:--flavor:*) choices=$(_berth_names rf) ;;
    token:token:*) choices='create list revoke' ;;
    user:user:*) choices='grant list revoke whoami' ;;
    describe:describe:*) choices="$(_berth_names wl) clusterqueue localqueue cohort resourceflavor node" ;;
    get:get:* | delete:delete:*)
      choices='workloads jobs jobsets clusterqueues localqueues cohorts resourceflavors topologies nodes' ;;
    get:* | describe:* | delete:*) choices=$(_berth_names "$previous") ;;
    *:--node:* | *:--exclude:* | cordon:* | drain:* | uncordon:*) choices=$(_berth_names nodes) ;;
    *:--after*:* | logs:* | wait:* | why:* | cancel:* | hold:* | release:* | priority:* | \
      exec:* | retry:* | requeue:* | signal:* | events:* | pods:* | report:* | check:*)
      choices=$(_berth_names wl) ;;
  esac
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}
complete -o default -F _berth_words berth
)sh";

constexpr const char* zsh_opening = R"sh(#compdef berth
(( $+functions[compdef] )) || { autoload -U compinit && compinit; }
autoload -U +X bashcompinit && bashcompinit
)sh";

class CompletionCommand final : public Command {
 public:
  void declare(Flags& flags) override {
    flags.choice("shell", shell_, {"bash", "zsh"}, "Your shell", Flags::Need::Required);
  }

  int run(Session& /*session*/) override {
    if (shell_ == "zsh") std::cout << zsh_opening;
    std::cout << "_berth_commands='";
    for (const CommandEntry& entry : all_commands()) std::cout << entry.name << ' ';
    std::cout << "'\n" << completion_function;
    // Installed as _berth, this text is first run by the very completion that it has to serve.
    if (shell_ == "zsh")
      std::cout << "if [[ $funcstack[1] == _berth ]]; then _bash_complete -o default -F _berth_words; fi\n";
    return 0;
  }

 private:
  std::string shell_;
};

}  // namespace

CommandPtr make_completion() { return std::make_unique<CompletionCommand>(); }

}  // namespace berth::tools
