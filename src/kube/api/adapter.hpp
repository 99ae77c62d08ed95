// A scheduler for a live cluster (spec/manual/serve.md).
#pragma once

#include <string>

#include "kube/api/client.hpp"
#include "kube/manifests/admission.hpp"

namespace ecache::kube::api {

struct Settings {
  std::string scheduler;  // The spec.schedulerName of its pods, and the name of its Lease.
  int workers;
  bool leader_elect;
  std::string lease_namespace;
  bool preempt;
  Admission admission{};  // What its pods are read with.
};

// Schedules until the file descriptor `stop` is readable. Throws InputError.
void serve(const Endpoint& endpoint, const Settings& settings, int stop);

}  // namespace ecache::kube::api
