// Makes a failing story short: first by dropping events, then by dropping fields.
#pragma once

#include <functional>

#include "proptests/generate/generate.hpp"

namespace ecache::conform {

// `fails` is asked only about valid stories. The result is the last one for which it held.
generate::Story shrink(generate::Story story, const std::function<bool(const generate::Story&)>& fails);

}  // namespace ecache::conform
