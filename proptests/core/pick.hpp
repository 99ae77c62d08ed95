// Draws for the body of a RapidCheck property. All come from one generator, since each kind is slow to compile.
#pragma once

#include <rapidcheck.h>

#include <cstdint>
#include <initializer_list>

namespace ecache::checks {

// From 0, which it shrinks towards.
inline std::int64_t pick_large(std::int64_t below) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::int64_t>(0, below));
}
inline int pick(int below) { return static_cast<int>(pick_large(below)); }

template <class T>
T one_of(std::initializer_list<T> values) {
  return values.begin()[pick_large(values.size())];
}

}  // namespace ecache::checks
