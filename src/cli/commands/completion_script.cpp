#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "cli/parsing/completion.h"

namespace sok::cli {
namespace {

// The scripts only ask the program, so that a saved one stays right after an upgrade.
constexpr const char* kBashScript = R"sh(# bash completion for spark-on-k8s
_spark_on_k8s() {
  local line=${COMP_LINE:0:COMP_POINT} words=() word typed last=-1
  # Bash also splits at = and :, so pieces with no space between them are joined again.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    [[ $line == [[:space:]]* || $last == -1 ]] && last=$((last + 1))
    line=${line#"${line%%[![:space:]]*}"}
    words[last]+=${line:0:${#word}}
    line=${line:${#word}}
  done
  words=("${words[@]//[\"\'\\]/}")
  words=("${words[@]/#\~\//$HOME/}")
  typed=${words[last]#--*=}
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    if [[ $word == :files ]]; then
      compopt -o filenames 2>/dev/null # the bash 3.2 of macOS lacks it, and mapfile too
      while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen -f -- "$2")
    else
      COMPREPLY+=("${word#"${typed%"$2"}"}") # Bash replaces only $2, the last piece
    fi
  done < <("${words[0]}" __complete -- "${words[@]:1}" 2>/dev/null)
}
complete -F _spark_on_k8s spark-on-k8s
)sh";

constexpr const char* kZshScript = R"sh(#compdef spark-on-k8s
_spark-on-k8s() {
  local line files ret=1
  local -a candidates typed=("${(@Q)words[1,CURRENT-1]}" "${(Q)PREFIX}")
  typed=("${(@)typed/#\~\//$HOME/}")
  for line in ${(f)"$($typed[1] __complete -- "${(@)typed[2,-1]}" 2>/dev/null)"}; do
    if [[ $line == :files ]]; then
      files=yes
    else
      line=${line//:/\\:}
      candidates+=("${line/$'\t'/:}")
    fi
  done
  compset -P 1 '--*='
  _describe spark-on-k8s candidates && ret=0
  [[ -n $files ]] && _files && ret=0
  return ret
}
if [[ $funcstack[1] == _spark-on-k8s ]]; then _spark-on-k8s "$@"; else compdef _spark-on-k8s spark-on-k8s; fi
)sh";

constexpr const char* kFishScript = R"sh(# fish completion for spark-on-k8s
function __spark_on_k8s_ask
    set -l words (commandline -opc | string replace -r '^~/' $HOME/)
    set -l current (commandline -ct)
    set -l program $words[1]
    set -e words[1]
    $program __complete -- $words "$current" 2>/dev/null
end
function __spark_on_k8s_candidates
    set -l flag (commandline -ct | string match -r -- '^--[^=]*=')
    printf '%s\n' "$flag"(__spark_on_k8s_ask | string match -v :files)
end
complete -c spark-on-k8s -f -a '(__spark_on_k8s_candidates)'
complete -c spark-on-k8s -F -n 'contains -- :files (__spark_on_k8s_ask)'
)sh";

int run_completion(Invocation& run) {
  const std::string shell = run.args.choice("SHELL", {"bash", "zsh", "fish"});
  run.write(StringMap{{"bash", kBashScript}, {"zsh", kZshScript}, {"fish", kFishScript}}.at(shell));
  return 0;
}

int run_candidates(Invocation& run) {
  const Completion completion = complete(run.args.program());
  for (const auto& [word, description] : completion.candidates)
    run.say("{}{}{}", word, description.empty() ? "" : "\t", description);
  if (completion.files) run.say(":files");
  return 0;
}

}  // namespace

Command completion_command() {
  return {"completion",
          "Print the tab completion script for a shell",
          "It completes commands, options, kubeconfig contexts and the names of your servers, without "
          "connecting to a cluster.",
          {"completion bash > ~/.local/share/bash-completion/completions/spark-on-k8s",
           "completion zsh > \"${fpath[1]}/_spark-on-k8s\"",
           "completion fish > ~/.config/fish/completions/spark-on-k8s.fish"},
          {{"SHELL", "", "bash, zsh or fish", Need::required}},
          run_completion};
}

Command candidates_command() {
  return {.path = "__complete",
          .summary = "Answer a completion script",
          .description = "It prints a line for each candidate, and :files where a file name fits.",
          .examples = {"__complete -- connect u"},
          .options = {},
          .execute = run_candidates,
          .takes_program = true,
          .hidden = true};
}

}  // namespace sok::cli
