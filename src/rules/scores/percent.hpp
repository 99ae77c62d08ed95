// Rounding, in a form that vector instructions can compute.
#pragma once

#include <cmath>
#include <limits>

namespace ecache::kube {

// 100 * part / whole, rounded down, for 0 <= part <= whole < 2^40. The half keeps the product further from every whole
// number than rounding can move it, so a loop pays for one division and not for one a node.
inline int percent(double part, double whole) { return static_cast<int>((100 * part + 0.5) * (1 / whole)); }

// part / whole, for a whole number `whole`, and 0 for 0 / 0. What is added is too small to change any other divisor.
inline double ratio(double part, double whole) { return part / (whole + std::numeric_limits<double>::min()); }

// To the nearest whole number and halves up, for a value from 0 to 2^31. Adding exactly a half would round up the
// double just below one half, too.
inline double rounded(double value) { return std::trunc(value + 0.49999999999999994); }

}  // namespace ecache::kube
