// The shipping core with Kubernetes' profile, on fibers. It is to the simulation what kube::Engine is to the commands.
#include "kit/parts/fibers.hpp"
#include "kit/parts/scheduler_engine.hpp"
#include "kube/apply.hpp"
#include "rules/profile.hpp"
#include "stress/kubernetes.hpp"

namespace ecache::stress {
namespace {

Tick write(Scheduler<kube::Profile, kit::FiberSync>& core, const kit::Item& item) {
  return apply_to(core, object_of(item));
}

}  // namespace

std::unique_ptr<kit::Engine> kubernetes_on_fibers(const Options& options) {
  return std::make_unique<kit::SchedulerEngine<kube::Profile, kit::FiberSync, write>>(options);
}

}  // namespace ecache::stress
