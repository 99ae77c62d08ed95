// For each of some places, such as blocks, the revision at which it last changed. Cheap to copy.
#pragma once

#include <algorithm>
#include <vector>

#include "core/containers/cow.hpp"
#include "core/kernels/kernels.hpp"

namespace ecache::core {

class Stamps {
 public:
  Revision latest() const { return latest_; }
  bool operator==(const Stamps& other) const { return latest_ == other.latest_; }  // Enough for a Map to see none.

  void stamp(std::size_t place, Revision now) {
    if (place != last_place_) latest_elsewhere_ = latest_;
    last_place_ = place;
    at_growing(places_.edit(), place) = latest_ = now;
  }
  void stamp_all(std::size_t places, Revision now) { places_.edit().assign(places, latest_elsewhere_ = latest_ = now); }

  // Calls `visit` with each place whose stamp is later than `since`. Most often that is the last one alone.
  void each_newer(Revision since, const auto& visit) const {
    if (latest_ <= since) return;
    if (latest_elsewhere_ <= since) return visit(last_place_);
    for (std::size_t first = 0; first < places_->size(); first += 64) {
      std::uint64_t newer = newer_bits(std::span(*places_).subspan(first), since);
      for (; newer != 0; newer &= newer - 1) visit(first + std::countr_zero(newer));
    }
  }

 private:
  Revision latest_ = 0, latest_elsewhere_ = 0;
  std::size_t last_place_ = 0;
  Cow<std::vector<Revision>> places_;
};

}  // namespace ecache::core
