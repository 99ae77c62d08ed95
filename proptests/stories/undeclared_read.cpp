// PROMISE-READS. This compiles as it stands, and must not once either macro names a facet that is not declared.
#include "core/rule.hpp"

#ifndef NODE_READ
#define NODE_READ Room
#endif
#ifndef KEY_READ
#define KEY_READ Quotas
#endif

namespace ecache::example {

struct Room : NodeFacet<int> {};
struct Heat : NodeFacet<int> {};
struct Quotas : ClusterFacet<int, int> {};
struct Prices : ClusterFacet<int, int> {};

struct Rule {
  static int key(int pod, View<Quotas> cluster) { return cluster.get<KEY_READ>(pod); }
  static bool refuses(int key, View<Shrank<Room>> node) { return node.get<NODE_READ>() < key; }
};

}  // namespace ecache::example
