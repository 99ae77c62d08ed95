// Integer percentages, in a form that vector instructions can compute.
#pragma once

namespace ecache::kube {

// 100 * part / whole, rounded down, for 0 <= part <= whole < 2^40. The half keeps the product further from every whole
// number than rounding can move it, so a loop pays for one division and not for one a node.
inline int percent(double part, double whole) { return static_cast<int>((100 * part + 0.5) * (1 / whole)); }

}  // namespace ecache::kube
