// Makes a failing story short: first by dropping events, then by dropping fields.
#pragma once

#include <functional>

#include "proptests/generate/generate.hpp"

namespace ecache::conform {

// `fails` is asked only about valid stories, which for the `small` profile can spare fewer fields. The result is the
// last one for which it held.
generate::Story shrink(generate::Story story, const std::function<bool(const generate::Story&)>& fails, double seconds,
                       bool small);

// For events in a format that we do not know. Only whole lines are dropped.
std::vector<std::string> shrink_lines(std::vector<std::string> lines,
                                      const std::function<bool(const std::vector<std::string>&)>& fails,
                                      double seconds);

}  // namespace ecache::conform
