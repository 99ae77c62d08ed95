#pragma once

#include <stdexcept>

namespace ecache::kit {

// What a check has found. It is thrown only where no call of a scheduler is under way.
struct Fault : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace ecache::kit
