#include <sys/signalfd.h>

#include <csignal>
#include <system_error>

#include "cli/commands.hpp"
#include "kube/api/adapter.hpp"
#include "kube/text.hpp"

namespace ecache::cli {

int serve(const Arguments& arguments) {
  kube::api::Settings settings{arguments.scheduler, arguments.workers, arguments.leader_elect,
                               arguments.lease_namespace, arguments.preempt};
  settings.admission.configuration = kube::read_configuration(arguments.config);
  const auto& profiles = settings.admission.configuration.profiles;
  if (profiles.size() > 1 && !profiles.contains(arguments.scheduler)) {
    throw kube::InputError(arguments.config + ": no profile has the --scheduler-name, " + arguments.scheduler);
  }

  // Blocked before any thread starts, these signals only make a file descriptor readable.
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  const int stop = signalfd(-1, &signals, SFD_CLOEXEC);
  if (stop < 0) throw std::system_error(errno, std::generic_category(), "signalfd");
  std::signal(SIGPIPE, SIG_IGN);
  kube::api::serve({arguments.server, arguments.token_file, arguments.ca_file}, settings, stop);
  return 0;
}

}  // namespace ecache::cli
