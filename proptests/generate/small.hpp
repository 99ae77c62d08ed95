// Stories for the small profile: the few fields of Kubernetes' objects that spec/manual/small-profile.md lists.
#pragma once

#include "proptests/generate/generate.hpp"

namespace ecache::generate {

// A cluster, and then its changes. One seed in 25 has over a hundred nodes, and fewer changes.
Story small_story(std::uint64_t seed);

}  // namespace ecache::generate
