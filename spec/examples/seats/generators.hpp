// Random events and jobs, for the kit's checks. There are few names and small numbers, so that they often meet.
#pragma once

#include <rapidcheck.h>

#include <ostream>

#include "seats.hpp"

namespace seats {

// Gives a host its cores, or a product its seats. A host with no cores is gone.
struct Resize {
  bool host;
  std::string name;
  int size;

  void operator()(Editor<Farm::Facets>& edit) const {
    if (!host) return edit.set<Seats>(name, size);
    edit.set_present(edit.slot(name), size > 0);
    edit.set<Cores>(edit.slot(name), size);
  }
};

// A failure is told in these words.
inline std::ostream& operator<<(std::ostream& out, const Resize& event) {
  return out << event.name << " = " << event.size;
}
inline std::ostream& operator<<(std::ostream& out, const Job& job) {
  return out << job.name << " (" << job.cores << " cores, " << job.product << ", priority " << job.priority
             << ", host '" << job.node << "')";
}

inline int pick(int below) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, below)); }
inline std::string any_host() { return std::array{"ash", "elm", "oak"}[pick(3)]; }
inline std::string any_product() { return std::array{"spice", "matlab"}[pick(2)]; }

inline rc::Gen<Resize> events() {
  return rc::gen::exec(
      [] { return pick(2) == 0 ? Resize{true, any_host(), pick(5)} : Resize{false, any_product(), pick(4)}; });
}

inline rc::Gen<Job> jobs() {
  return rc::gen::exec([] {
    const PodBase base{.name = std::to_string(pick(5)), .node = pick(4) == 3 ? any_host() : "", .priority = pick(2)};
    return Job{base, 1 + pick(3), any_product()};
  });
}

}  // namespace seats
