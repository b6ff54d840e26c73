#include "base/version.h"
#include "cli/commands/all.h"
#include "cli/invocation.h"
#include "cli/parsing/help.h"

namespace sok::cli {
namespace {

constexpr const char* kManualHead = R"(.SH NAME
spark\-on\-k8s \- a private Spark Connect server on Kubernetes, in one command
.SH SYNOPSIS
.B spark\-on\-k8s
.I COMMAND
.RI [ OPTIONS ]
.SH DESCRIPTION
Creates an Apache Spark Connect server, proves that it answers queries, holds a tunnel to it,
finds it again, and deletes exactly it.
It needs no operator, kubectl or Java.
Each command has \fB\-\-help\fR, and \fBspark\-on\-k8s \-\-version\fR prints the version.
.SH COMMANDS
)";

constexpr const char* kManualFoot = R"(.SH ENVIRONMENT
.TP
.BR SPARK_ON_K8S_CONFIG_FILE ", " SPARK_ON_K8S_CONTEXT ", " SPARK_ON_K8S_IN_CLUSTER
Choose the cluster where \fB\-\-kubeconfig\fR and \fB\-\-context\fR do not.
After them, \fBKUBECONFIG\fR and kubectl's other rules apply.
.TP
.B SPARK_CONNECT_TOKEN
The token of a server with \fB\-\-access token\fR.
.TP
.B SSL_CERT_FILE
The certificates to trust for a cluster whose kubeconfig names no authority.
.SH FILES
.TP
.I $XDG_STATE_HOME/spark\-on\-k8s
The receipts and options of named servers; by default in \fI\(ti/.local/state\fR.
.SH EXIT STATUS
0 success, 1 failure, 2 bad usage, 4 not found, 5 timeout, 130 interrupted.
\fBconnect run\fR exits as its program did.
.SH SEE ALSO
.BR kubectl (1)
)";

// Keeps what a reader may paste as ASCII, and keeps a leading dot from being a request.
std::string roff(std::string text) {
  for (const auto& [plain, escaped] : {std::pair{"\\", "\\e"},
                                       {"-", "\\-"},
                                       {"'", "\\(aq"},
                                       {"`", "\\(ga"},
                                       {"~", "\\(ti"},
                                       {"^", "\\(ha"}}) {
    text = replace_all(text, plain, escaped);
  }
  return "\\&" + text;
}

std::string manual_entry(const Option& option) {
  return fmt::format(".TP 4\n\\fB{}\\fR{}\n{}\n",
                     roff((option.short_name.empty() ? "" : option.short_name + ", ") + option.name),
                     option.placeholder.empty() ? "" : " \\fI" + roff(option.placeholder) + "\\fR",
                     roff(option.help + (option.need == Need::repeatable ? " (repeatable)" : "")));
}

// `described` tells which command first had each entry; the many that recur are only named again.
std::string manual_section(const Command& command, StringMap& described) {
  std::string text =
      fmt::format(".SS {}\n\\fB{}\\fR\n.PP\n{}\n.PP\n.RS 2\n.nf\n", command.path, roff(usage_line(command)),
                  roff(command.summary + ". " + command.description));
  for (const auto& example : command.examples) text += roff("spark-on-k8s " + example) + "\n";
  text += ".fi\n.RE\n";
  std::map<std::string, Strings> recurring;
  for (const Option& option : command.options) {
    const auto [entry, is_new] = described.try_emplace(manual_entry(option), command.path);
    if (is_new || option.positional()) {
      text += entry->first;
    } else {
      recurring[entry->second].push_back(option.name);
    }
  }
  for (const auto& [path, flags] : recurring)
    text += fmt::format(".PP\nAs for \\fB{}\\fR: {}.\n", path, roff(join(flags, ", ")));
  return text;
}

int run_man(Invocation& run) {
  // Neither hyphenated nor justified, since much of the text is flags.
  std::string page = fmt::format(".TH SPARK\\-ON\\-K8S 1 \"\" \"spark\\-on\\-k8s {}\"\n.nh\n.ad l\n{}",
                                 version(), kManualHead);
  StringMap described;
  for (const Command& command : commands()) {
    if (!command.hidden) page += manual_section(command, described);
  }
  run.write(page + kManualFoot);
  return 0;
}

}  // namespace

Command man_command() {
  return {"man",  "Print the manual page", "It describes every command, in roff.", {"man | man -l -"}, {},
          run_man};
}

}  // namespace sok::cli
