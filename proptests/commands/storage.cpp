// Storage as people type it, without what an API server would add. RULE-BINDING RULE-DRIVER
#include "proptests/commands/program.hpp"

namespace ecache::commands {
namespace {

std::string lvm_cluster(const std::string& driver) {
  return node("n") + object("CSIDriver", "name: lvm", "spec: {" + driver + "}") +
         object("StorageClass", "name: s", "provisioner: lvm, volumeBindingMode: WaitForFirstConsumer") +
         object("PersistentVolumeClaim", "name: p-v",
                "spec: {storageClassName: s, resources: {requests: {storage: 2Gi}}}");
}

std::string lvm_user() { return pod("volumes: [{name: v, persistentVolumeClaim: {claimName: p-v}}]"); }

TEST(Storage, APoolNeedsRoom) {
  const std::string cluster = lvm_cluster("storageCapacity: true") + lvm_user();
  const auto pool = [](const std::string& rest) { return object("CSIStorageCapacity", "name: x", rest); };
  expect_stories({
      {"just enough", cluster + pool("storageClassName: s, nodeTopology: {}, capacity: 2Gi"), on("p", "n")},
      {"a byte short", cluster + pool("storageClassName: s, nodeTopology: {}, capacity: 2147483647"),
       refused("p", "node(s) did not have enough free storage")},
      {"a volume of the same name",
       cluster + pool("storageClassName: s, nodeTopology: {}, capacity: 2Gi") +
           object("PersistentVolume", "name: x", "spec: {capacity: {storage: 1}}"),
       on("p", "n")},
  });
  expect_refusals({
      {cluster + pool("nodeTopology: {}, capacity: 2Gi"), "CSIStorageCapacity x: storageClassName: is missing"},
      {cluster + pool("storageClassName: s, nodeTopology: {}, capacity: lots"), "CSIStorageCapacity x: capacity"},
  });
}

TEST(Storage, ADriverMayHaveToBePresent) {
  const std::string cluster = lvm_cluster("preventPodSchedulingIfMissing: true") + lvm_user();
  expect_stories({
      {"missing", cluster, refused("p", "lvm CSI driver is not installed on the node")},
      {"present", cluster + object("CSINode", "name: n", "spec: {drivers: [{name: lvm}]}"), on("p", "n")},
  });
}

TEST(Storage, APodWithoutAUidOwnsAClaimWithoutAnOwner) {
  const std::string scratch = "volumes: [{name: v, ephemeral: {}}]";
  expect_stories({
      {"neither", lvm_cluster("") + pod(scratch), on("p", "n")},
      {"a stored pod", lvm_cluster("") + pod(scratch, "", kStored),
       pending("p", "0/1 nodes are available: PVC default/p-v was not created for pod default/p (pod is not owner).")},
  });
}

}  // namespace
}  // namespace ecache::commands
