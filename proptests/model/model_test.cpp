// What kube-scheduler's verdicts cannot show: the queue, assumptions, and where spec/rules.md departs from it.
#include "proptests/model/model.hpp"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

namespace ecache::model {
namespace {

using nlohmann::json;
using Pods = std::vector<std::string>;
using Bindings = std::vector<Binding>;

constexpr const char* kUsesData = R"({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "data"}}]}})";
constexpr const char* kUsesLogs = R"({"spec": {"volumes": [{"persistentVolumeClaim": {"claimName": "logs"}}]}})";

class ModelTest : public testing::Test {
 protected:
  void put(const char* kind, const std::string& name, const std::string& fields = "{}") {
    json object = json::parse(fields);
    object["kind"] = kind;
    object["metadata"]["name"] = name;
    model_.apply("MODIFIED", object);
  }

  void put_node(const std::string& name, const std::string& pods = "110") {
    put("Node", name,
        R"({"metadata": {"labels": {"host": ")" + name + R"("}}, "status": {"allocatable": {"pods": )" + pods + "}}}");
  }

  void put_volume(const std::string& name, const std::string& host) {
    put("PersistentVolume", name,
        R"({"status": {"phase": "Available"}, "spec": {"storageClassName": "late", "nodeAffinity": {"required":
           {"nodeSelectorTerms": [{"matchExpressions": [{"key": "host", "operator": "In", "values": [")" +
            host + R"("]}]}]}}}})");
  }

  // Two nodes, and two unbound claims.
  void put_storage(const std::string& provisioner) {
    put_node("n1");
    put_node("n2");
    put("StorageClass", "late",
        R"({"volumeBindingMode": "WaitForFirstConsumer", "provisioner": ")" + provisioner + R"("})");
    put("PersistentVolumeClaim", "data", R"({"spec": {"storageClassName": "late"}})");
    put("PersistentVolumeClaim", "logs", R"({"spec": {"storageClassName": "late"}})");
  }

  // The feasible nodes, or the message.
  [[nodiscard]] std::string answer(const std::string& pod) const {
    Verdict verdict = model_.verdict("default/" + pod);
    for (const auto& [node, score] : verdict.scores) verdict.message += node + " ";
    return verdict.message;
  }

  Model model_;
};

TEST_F(ModelTest, QueuesByPriorityThenAgeThenArrival) {
  put("Pod", "young", R"({"metadata": {"creationTimestamp": "2026-01-02T00:00:00Z"}})");
  put("Pod", "old", R"({"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}})");
  put("Pod", "also-old", R"({"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}})");
  put("Pod", "urgent", R"({"spec": {"priority": 1}})");
  put("Pod", "done", R"({"status": {"phase": "Failed"}})");
  put("Pod", "leaving", R"({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})");
  EXPECT_EQ(model_.pending(), (Pods{"default/urgent", "default/old", "default/also-old", "default/young"}));
}

TEST_F(ModelTest, AScheduleReturnsToAPodThatALaterOneHelps_RULE_AFFINITY) {
  put_node("n2");
  put_node("n1");
  put("Pod", "follower", R"({"spec": {"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution":
      [{"topologyKey": "host", "labelSelector": {"matchLabels": {"app": "db"}}}]}}}})");
  put("Pod", "leader", R"({"metadata": {"labels": {"app": "db"}}})");
  const Model before = model_;
  EXPECT_EQ(model_.schedule(), (Bindings{{"default/leader", "n1"}, {"default/follower", "n1"}}));
  EXPECT_EQ(before.pending().size(), 2U);
}

TEST_F(ModelTest, AnAssumptionLastsUntilItIsForgottenConfirmedOrReplaced_RULE_RESOURCES) {
  put_node("n1", "1");
  put("Pod", "a");
  put("Pod", "b");
  ASSERT_TRUE(model_.assume("default/a", "n1"));
  put("Pod", "a", R"({"metadata": {"labels": {"edited": "yes"}}})");
  EXPECT_FALSE(model_.assume("default/b", "n1"));
  EXPECT_TRUE(model_.forget("default/a"));
  EXPECT_EQ(model_.pending(), (Pods{"default/a", "default/b"}));

  ASSERT_TRUE(model_.assume("default/a", "n1"));
  put("Pod", "a", R"({"metadata": {"uid": "second"}})");
  EXPECT_EQ(model_.pending(), (Pods{"default/b", "default/a"}));

  ASSERT_TRUE(model_.assume("default/b", "n1"));
  put("Pod", "b", R"({"spec": {"nodeName": "elsewhere"}})");
  EXPECT_FALSE(model_.forget("default/b"));
  EXPECT_EQ(answer("a"), "n1 ");
}

// RULE-BINDING
TEST_F(ModelTest, AStaticVolumeIsHeldByEveryPodThatFollowedIt) {
  put_storage("kubernetes.io/no-provisioner");
  put_volume("v1", "n1");
  put_volume("v2", "n2");
  put("Pod", "first", kUsesData);
  put("Pod", "second", kUsesData);
  put("Pod", "other", kUsesLogs);
  ASSERT_TRUE(model_.assume("default/first", "n1"));
  EXPECT_EQ(answer("second"), "n1 ");
  ASSERT_TRUE(model_.assume("default/second", "n1"));
  model_.forget("default/first");
  EXPECT_EQ(answer("other"), "n2 ");
  put("PersistentVolumeClaim", "data", R"({"spec": {"volumeName": "another"}})");
  EXPECT_EQ(answer("other"), "n1 n2 ");
}

// RULE-BINDING
TEST_F(ModelTest, ASelectedNodeIsHeldUntilThePodFinishes) {
  put_storage("csi.example.com");
  put("Pod", "first", kUsesData);
  put("Pod", "second", kUsesData);
  ASSERT_TRUE(model_.assume("default/first", "n2"));
  EXPECT_EQ(answer("second"), "n2 ");
  put("Pod", "first", R"({"status": {"phase": "Succeeded"}})");
  EXPECT_EQ(answer("second"), "n1 n2 ");
}

// RULE-HOLD, RULE-MESSAGE
TEST_F(ModelTest, UnsupportedFieldsAreNamed_RULE_MESSAGE) {
  put("Pod", "devices", R"({"spec": {"resourceClaims": [{}], "volumes": [{"rbd": {}}]}})");
  put("Pod", "disk", R"({"spec": {"volumes": [{"rbd": {}}, {"cinder": {}}]}})");
  EXPECT_EQ(answer("devices"), "spec.resourceClaims is not supported: dynamic resource allocation");
  EXPECT_EQ(answer("disk"), "spec.volumes[].rbd is not supported: inline cloud disk");
}

TEST_F(ModelTest, ADriverThatMustBePresentIsNamed_RULE_DRIVER) {
  put_storage("csi");
  put("CSIDriver", "csi", R"({"spec": {"preventPodSchedulingIfMissing": true}})");
  put("Pod", "user", kUsesData);
  EXPECT_EQ(answer("user"), "0/2 nodes are available: 2 csi CSI driver is not installed on the node.");
  put("CSINode", "n2", R"({"spec": {"drivers": [{"name": "csi"}]}})");
  EXPECT_EQ(answer("user"), "n2 ");
}

TEST_F(ModelTest, ImagesCountByTheNodesOwnSizeAndTheLiveShare_SCORE_IMAGES) {
  const auto hold = [&](const char* node, std::int64_t mebibytes) {
    put("Node", node,
        R"({"status": {"allocatable": {"pods": 1}, "images": [{"names": ["app:latest"], "sizeBytes": )" +
            std::to_string(mebibytes << 20) + "}]}}");
  };
  const auto score = [&](const char* node) { return model_.explain("default/p").parts.at(node)[2]; };
  put("Pod", "p", R"({"spec": {"containers": [{"image": "app"}]}})");
  hold("n1", 1000);
  hold("n2", 23);
  EXPECT_EQ(score("n1"), 100);
  EXPECT_EQ(score("n2"), 0);
  put_node("n2");
  EXPECT_EQ(score("n1"), 100 * (500 - 23) / (1000 - 23));
}

// RULE-RESOURCES
TEST(Decode, ReadsEveryQuantitySpelling) {
  const std::map<std::string, std::int64_t> thousandths = {{"2", 2000},
                                                           {"0.1", 100},
                                                           {"250m", 250},
                                                           {"1500u", 2},
                                                           {"1n", 1},
                                                           {".5", 500},
                                                           {"1k", 1000'000},
                                                           {"1.5Ki", 1536'000},
                                                           {"25e-2", 250},
                                                           {"1E3", 1000'000},
                                                           {"+3", 3000},
                                                           {"1.007", 1007},
                                                           {"2G", 2'000'000'000'000}};
  for (const auto& [text, expected] : thousandths) {
    const json node = {{"kind", "Node"}, {"status", {{"allocatable", {{"cpu", text}}}}}};
    EXPECT_EQ(std::get<Ref<Node>>(decode(node))->allocatable.at("cpu"), expected) << text;
  }
}

}  // namespace
}  // namespace ecache::model
