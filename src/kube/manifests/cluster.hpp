// The objects of the input by kind and name, as an API server would hold them.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "kube/files/read.hpp"
#include "kube/object.hpp"

namespace ecache::kube {

constexpr std::size_t kMaxObjects = 5'000'000;

class Cluster {
 public:
  struct Entry {
    Object object;
    const Item* from;  // What it was read from, or made for.
  };

  explicit Cluster(std::size_t expected_objects) : index_(expected_objects) {}

  // Decodes an object. Of two copies it keeps one, or throws BadField if nothing says which.
  void read(const Item& item);

  // Adds the object, unless one has its kind and name. Returns the one that does.
  Entry& add(const Object& object, const Item& from);
  void put(const Object& object, const Item& from);
  // Takes a name for a pod that the API server would name: the one wanted, or else that with -2, -3 and so on.
  std::string take_pod_name(const std::string& wanted, const Item& from);

  // The empty T, if there is none.
  template <class T>
  const T& get(const std::string& name) const {
    const auto found = index_.find({Object::Value(T{}).index(), name});
    return found == index_.end() ? kEmpty<T> : std::get<T>(found->second->object.value);
  }

  // Calls `visit` with each T and its entry. It may add objects, which are visited in turn.
  template <class T>
  void each(const auto& visit) {
    for (std::size_t i = 0; i < entries_.size(); ++i) {  // NOLINT(modernize-loop-convert): adding moves the end.
      if (T* value = std::get_if<T>(&entries_[i].object.value)) visit(*value, entries_[i]);
    }
  }

  // In the order of the input.
  std::vector<Object> objects() &&;

  Admission admission;
  // Pods that name their node. The cluster holds a stand-in for each, until it is known that the node takes it.
  std::map<std::string, PodPtr> self_placed;
  std::map<std::string, std::vector<std::string>> untried;  // For the user: the objects not examined, by why not.

 private:
  std::deque<Entry> entries_;
  // By kind and by the entry's own name, which is never assigned to.
  boost::unordered_flat_map<std::pair<std::size_t, std::string_view>, Entry*> index_;
  std::map<std::string, int> renamed_;
};

[[noreturn]] void fail_as_duplicate(const Item& item, const Item& first);

}  // namespace ecache::kube
