// The program's `new` is replaced by one that can be made to fail.
#pragma once

namespace ecache::checks {

// Each allocation takes one off. The one that finds 0 throws std::bad_alloc.
extern long allocations_before_failure;

}  // namespace ecache::checks
