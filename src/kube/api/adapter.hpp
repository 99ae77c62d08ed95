// A scheduler for a live cluster (spec/manual/serve.md).
#pragma once

#include <string>

#include "kube/api/client.hpp"

namespace ecache::kube::api {

// Schedules the pods that name `scheduler`, until the file descriptor `stop` is readable. Throws InputError.
void serve(const Endpoint& endpoint, const std::string& scheduler, int workers, int stop);

}  // namespace ecache::kube::api
