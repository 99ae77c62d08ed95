// Kubernetes' rules as a subject for the kit, with the sequential model as their judge.
#pragma once

#include "kit/parts/subject.hpp"
#include "kube/object.hpp"
#include "proptests/generate/generate.hpp"

namespace ecache::stress {

// For real threads. `pinned`, if it is given, counts the commits of pods that have only one node (COMMIT-ONLY).
kit::Subject kubernetes(std::size_t* pinned = nullptr);

// It decodes each event once for the engine and once for the model, so that playing it again costs little.
kit::Script script_of(const generate::Story& story);
kube::Object object_of(const kit::Item& item);

// It is compiled apart, in sim/engine.cpp, since that takes a minute.
std::unique_ptr<kit::Engine> kubernetes_on_fibers(const Options& options);

}  // namespace ecache::stress
