#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/commands.hpp"
#include "kube/text.hpp"

namespace ecache::cli {
namespace {

int run(int argc, char** argv) {
  CLI::App app("An exact equivalence cache and cluster scheduler, with kube-scheduler's answers.", "ecache");
  app.set_version_flag("--version", "ecache " ECACHE_VERSION);
  app.require_subcommand(1);
  app.footer("Exit status: 0 when all pods fit, 1 when some do not, 2 for bad input or usage.");

  Arguments arguments;
  int status = 0;
  const auto command = [&](const char* name, const char* what, int (*action)(const Arguments&)) {
    return app.add_subcommand(name, what)->callback([&, action] { status = action(arguments); });
  };
  constexpr const char* kFiles = "JSON or YAML files, folders of them, or - for standard input";

  CLI::App* placing = command("schedule", "Place the pending pods, and say why any do not fit", schedule);
  placing->add_option("FILE", arguments.files, kFiles)->required();
  placing->add_option("-o,--output", arguments.output, "A table, or a line of JSON a pod")
      ->check(CLI::IsMember({"table", "json"}));
  placing->add_option("--workers", arguments.workers, "Threads that schedule; default 1")->check(CLI::Range(1, 256));

  CLI::App* explaining =
      command("explain", "Show one pending pod's class, and its score or refusal on each node", explain);
  explaining->add_option("POD", arguments.pod, "NAME or NAMESPACE/NAME")->required();
  explaining->add_option("FILE", arguments.files, kFiles)->required();

  CLI::App* replaying =
      command("replay", "Follow watch events, and print a verdict for each pod added without a node", replay);
  replaying->add_option("FILE", arguments.files, "Watch events, or - for standard input")->required()->expected(1);
  CLI::Option* queue =
      replaying->add_flag("--queue", arguments.queue, "Keep the pending pods, and obey SCHEDULE, FORGET and COUNT");

  CLI::App* serving = command("serve", "Bind pods in a live cluster, as a second scheduler, until SIGTERM", serve);
  serving->add_option("--server", arguments.server, "The URL of the API server, or of kubectl proxy")->required();
  serving->add_option("--token-file", arguments.token_file, "A bearer token, which may rotate")
      ->check(CLI::ExistingFile);
  serving->add_option("--ca-file", arguments.ca_file, "The certificates to trust; default the system's")
      ->check(CLI::ExistingFile);
  serving->add_option("--scheduler-name", arguments.scheduler, "The spec.schedulerName of its pods; default ecache");
  serving->add_flag("--leader-elect", arguments.leader_elect, "Schedule only while holding the Lease; default true");
  serving->add_option("--leader-elect-resource-namespace", arguments.lease_namespace,
                      "Where the Lease is; default kube-system");
  serving->add_option("--workers", arguments.workers, "Threads that schedule; default 1")->check(CLI::Range(1, 256));

  for (CLI::App* cached : {placing, replaying}) {
    cached->add_option("--cache", arguments.cache, "The answers are the same either way; default on")
        ->check(CLI::IsMember({"on", "off"}));
    cached->add_flag("--stats", arguments.stats, "End standard error with a line of JSON that counts the work");
  }

  for (CLI::App* any : {placing, explaining, replaying, serving}) {
    any->add_flag("--preempt", arguments.preempt, "Let a pod that fits nowhere evict pods of lower priority");
    any->add_option("--config", arguments.config, "A KubeSchedulerConfiguration: weights, plugins, MostAllocated")
        ->type_name("FILE");
  }
  queue->excludes("--preempt");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return status;
}

}  // namespace
}  // namespace ecache::cli

int main(int argc, char** argv) {
  std::set_new_handler(ecache::kube::out_of_memory);
  try {
    return ecache::cli::run(argc, argv);
  } catch (const std::exception& error) {
    std::fputs(("ecache: " + ecache::kube::printable(error.what()) + '\n').c_str(), stderr);
    return 2;
  }
}
