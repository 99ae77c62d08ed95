// That a run at the defaults decides every clause of spec/rules.md, and changes every field that a rule reads.
// ECACHE_SEED sets the first seed, as --seed does.
#include <gtest/gtest.h>

#include <cstdlib>
#include <sstream>

#include "proptests/conform/faults/misreadings.hpp"
#include "proptests/conform/options.hpp"
#include "proptests/conform/stories/plot.hpp"

namespace ecache::conform {
namespace {

const Rules kDefaultRules = {{.csi = false}};
const Rules kAllRules = {{}, true};

std::vector<std::uint64_t> default_seeds() {
  const char* given = std::getenv("ECACHE_SEED");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const std::uint64_t first = given != nullptr && *given != '\0' ? std::stoull(given) : Options().seed;
  std::vector<std::uint64_t> seeds;
  while (seeds.size() < Options().cases) seeds.push_back(first + seeds.size());
  return seeds;
}

// Clauses

struct Transcript {
  std::vector<model::Verdict> verdicts;
  std::vector<std::vector<model::Binding>> schedules;

  bool operator==(const Transcript&) const = default;
};

Transcript transcript_of(const Story& story, std::size_t misreading) {
  model::chosen_misreading = misreading;
  Transcript told;
  model::Model model;
  for (const Event& each : story) {
    if (each.type == "SCHEDULE") {
      told.schedules.push_back(model.schedule());
    } else if (const auto pod = play(model, each)) {
      told.verdicts.push_back(model.verdict(*pod));
    }
  }
  model::chosen_misreading = 0;
  return told;
}

// Whether the story is a likely place to look for the rule. This only saves time.
bool is_likely(const Plot& plot, std::string_view rule) {
  if (rule == "RULE-PINNED") return plot.has(Topic::kSelectors);
  if (rule == "RULE-CORDON") return plot.has(Topic::kTaints);
  if (rule == "RULE-HOLD") return plot.has(Topic::kHolds);
  if (rule == "RULE-RESOURCES" || rule == "SCORE-LEAST") return plot.has_any({Topic::kRequests, Topic::kScarcity});
  if (rule == "RULE-BINDING" || rule == "RULE-EXCLUSIVE") return plot.has_claims();
  return rule == plot.rule || rule == "TERMS" || rule == "RULE-MESSAGE";
}

// The misreadings that are listed for `run`, and that change no answer to any of its stories.
std::vector<std::string> unnoticed(std::string_view run, const Rules& rules,
                                   Story (*story_of)(const Rules&, std::uint64_t)) {
  const std::vector<model::Misreading> all = model::misreadings();
  std::set<std::size_t> left;
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i].run == run) left.insert(i);
  }
  EXPECT_FALSE(left.empty());
  for (const bool likely : {true, false}) {
    for (const std::uint64_t seed : default_seeds()) {
      const Plot plot(rules, seed);
      const auto is_due = [&](std::size_t i) {
        return (is_corner_seed(seed) || is_likely(plot, all[i].rule)) == likely;
      };
      if (std::ranges::none_of(left, is_due)) continue;
      const Story story = story_of(rules, seed);
      const Transcript right = transcript_of(story, 0);
      std::erase_if(left, [&](std::size_t i) { return is_due(i) && transcript_of(story, i + 1) != right; });
    }
  }
  std::vector<std::string> names;
  names.reserve(left.size());
  for (const std::size_t i : left) names.push_back(std::string(all[i].rule) + ": " + std::string(all[i].what));
  return names;
}

const std::vector<std::string> kNone;

TEST(Coverage, TheDefaultRunDecidesEachClause) { EXPECT_EQ(unnoticed("default", kDefaultRules, plain_story), kNone); }
TEST(Coverage, AllRulesDecideTheNewerClauses) { EXPECT_EQ(unnoticed("all", kAllRules, plain_story), kNone); }
TEST(Coverage, TheQueueDecidesAssumedChoices) { EXPECT_EQ(unnoticed("queue", kDefaultRules, queue_story), kNone); }

TEST(Coverage, OneStoryIsNotEnough) {
  const Story story = corner_story(kDefaultRules, false);
  const std::vector<model::Misreading> all = model::misreadings();
  const auto number = [&](std::string_view what) {
    return 1 + (std::ranges::find(all, what, &model::Misreading::what) - all.begin());
  };
  EXPECT_NE(transcript_of(story, number("a cordon is ignored")), transcript_of(story, 0));
  EXPECT_EQ(transcript_of(story, number("minDomains is not read")), transcript_of(story, 0));
}

// A port that knows nothing of a feature must never meet it.
void expect_absent(const Rules& rules, std::initializer_list<const char*> words) {
  for (std::uint64_t seed = 0; seed < 45; ++seed) {
    const std::string lines = text(plain_story(rules, seed));
    for (const char* word : words) EXPECT_EQ(lines.find(word), std::string::npos) << word << " in story " << seed;
  }
}

TEST(Coverage, StoriesKeepToTheirFeatures) {
  expect_absent(kDefaultRules,
                {"volumeClaimTemplate", "CSIStorageCapacity", "migrated-plugins", "IfMissing", "hostUsers",
                 "schedulingGroup", "restartPolicyRules", "not a value", "nominatedNodeName"});
  expect_absent({{.topology = false, .volumes = false, .extras = false, .csi = false}},
                {"podAffinity", "podAntiAffinity", "topologySpread", "PersistentVolume", "deletionTimestamp",
                 "overhead", "hostNetwork", "schedulingGates", "containerStatuses", "Service", "hugepages",
                 R"(metadata.name","operator":"NotIn)"});
}

// Fields

// What each rule reads: a kind, and then words that are ADDED, DELETED or part of a field's name. The kind New is the
// pod that is asked about. For each word, two questions in a row must differ in nothing else, and the rule must tell
// them apart. So a cache that overlooks that field for that one rule gives a wrong answer.
const std::multimap<std::string_view, std::string> kReads = {
    {"RULE-HOLD", "New schedulingGates resourceClaims volumes"},
    {"RULE-PINNED", "New matchFields"},
    {"RULE-CORDON", "New tolerations[0].key tolerations[0].effect"},
    {"RULE-CORDON", "Node unschedulable"},
    {"RULE-TAINTS", "New ].key ].value ].effect"},
    {"RULE-TAINTS", "Node ].key ].value ].effect"},
    {"RULE-SELECTOR", "New nodeSelector. ].key ].operator ].values matchFields"},
    {"RULE-SELECTOR", "Node labels"},
    {"RULE-PORTS", "New hostPort protocol hostIP initContainers restartPolicy"},
    {"RULE-PORTS", "Pod ADDED DELETED nodeName phase hostPort protocol hostIP initContainers"},
    {"RULE-RESOURCES",
     "New cpu memory ephemeral-storage gpu hugepages initContainers restartPolicy overhead spec.resources"},
    {"RULE-RESOURCES", "Node cpu memory pods ephemeral-storage gpu hugepages"},
    {"RULE-RESOURCES", "Pod ADDED DELETED nodeName phase cpu memory ephemeral-storage initContainers Statuses"},
    {"RULE-EXCLUSIVE", "New namespace claimName"},
    {"RULE-EXCLUSIVE", "Pod ADDED DELETED volumes"},
    {"RULE-EXCLUSIVE", "PersistentVolumeClaim accessModes"},
    {"RULE-ATTACH", "New claimName"},
    {"RULE-ATTACH", "Pod ADDED DELETED nodeName claimName"},
    {"RULE-ATTACH", "CSINode ADDED DELETED count name"},
    {"RULE-ATTACH", "PersistentVolume driver"},
    {"RULE-ATTACH", "PersistentVolumeClaim volumeName storageClassName"},
    {"RULE-ATTACH", "StorageClass provisioner"},
    {"RULE-ATTACH", "VolumeAttachment ADDED DELETED attacher nodeName"},
    {"RULE-BINDING", "New namespace claimName"},
    {"RULE-BINDING", "Node labels"},
    {"RULE-BINDING", "PersistentVolume ADDED DELETED labels storage-class accessModes capacity claimRef nodeAffinity"},
    {"RULE-BINDING", "PersistentVolume storageClassName volumeAttributesClassName volumeMode phase deletionTimestamp"},
    {"RULE-BINDING", "PersistentVolumeClaim volumeName deletionTimestamp"},
    {"RULE-BINDING",
     "PersistentVolumeClaim ADDED DELETED bind-completed storage-class selected-node accessModes phase"},
    {"RULE-BINDING", "PersistentVolumeClaim requests selector storageClassName volumeAttributesClassName volumeMode"},
    {"RULE-BINDING", "StorageClass ADDED DELETED allowedTopologies provisioner volumeBindingMode"},
    {"RULE-ZONE", "New claimName"},
    {"RULE-ZONE", "Node topology.kubernetes.io/zone beta.kubernetes.io/zone region"},
    {"RULE-ZONE", "PersistentVolume topology.kubernetes.io/zone beta.kubernetes.io/zone region"},
    {"RULE-ZONE", "PersistentVolumeClaim volumeName"},
    {"RULE-SPREAD", "New namespace metadata.labels matchLabels matchExpressions topologyKey maxSkew minDomains"},
    {"RULE-SPREAD",
     "New whenUnsatisfiable nodeAffinityPolicy nodeTaintsPolicy tolerations nodeSelector. nodeAffinity."},
    {"RULE-SPREAD", "Node ADDED DELETED zone hostname taints"},
    {"RULE-SPREAD", "Pod ADDED DELETED nodeName phase labels deletionTimestamp"},
    {"RULE-AFFINITY", "New metadata.namespace metadata.labels labelSelector topologyKey namespaces namespaceSelector"},
    {"RULE-AFFINITY", "Node ADDED DELETED zone hostname"},
    {"RULE-AFFINITY", "Pod ADDED DELETED nodeName phase labels"},
    {"RULE-AFFINITY", "Namespace ADDED DELETED labels"},
    {"RULE-ANTI-AFFINITY", "New metadata.namespace labelSelector topologyKey namespaces namespaceSelector"},
    {"RULE-ANTI-AFFINITY", "Node ADDED DELETED zone hostname"},
    {"RULE-ANTI-AFFINITY", "Pod ADDED DELETED nodeName phase labels"},
    {"RULE-ANTI-AFFINITY", "Namespace ADDED DELETED labels"},
    {"RULE-REPELLED", "New metadata.namespace metadata.labels"},
    {"RULE-REPELLED", "Node ADDED DELETED zone hostname"},
    {"RULE-REPELLED", "Pod ADDED DELETED nodeName phase labelSelector topologyKey namespaces namespaceSelector"},
    {"RULE-REPELLED", "Namespace ADDED DELETED labels"},
    {"SCORE-LEAST", "New cpu memory initContainers restartPolicy overhead"},
    {"SCORE-LEAST", "Node cpu memory"},
    {"SCORE-LEAST", "Pod ADDED DELETED phase cpu memory overhead spec.resources allocatedResources conditions"},
    {"SCORE-BALANCED", "New cpu memory initContainers overhead spec.resources"},
    {"SCORE-BALANCED", "Node cpu memory"},
    {"SCORE-BALANCED", "Pod ADDED DELETED phase cpu memory Statuses"},
    {"SCORE-IMAGES", "New containers[0].image initContainers"},
    {"SCORE-IMAGES", "Node ADDED DELETED names sizeBytes"},
    {"SCORE-TAINTS", "New ].key ].value ].effect"},
    {"SCORE-TAINTS", "Node ].key ].value ].effect"},
    {"SCORE-NODE-AFFINITY", "New weight matchExpressions matchFields"},
    {"SCORE-NODE-AFFINITY", "Node labels"},
    {"SCORE-POD-AFFINITY", "New metadata.namespace metadata.labels weight labelSelector topologyKey namespaceSelector"},
    {"SCORE-POD-AFFINITY", "Node ADDED DELETED zone hostname"},
    {"SCORE-POD-AFFINITY", "Pod ADDED DELETED metadata.labels weight podAffinity.required podAntiAffinity.preferred"},
    {"SCORE-POD-AFFINITY", "Namespace ADDED DELETED labels"},
    {"SCORE-SPREAD", "New namespace metadata.labels ].kind ].name controller labelSelector topologyKey maxSkew"},
    {"SCORE-SPREAD", "New nodeAffinityPolicy nodeTaintsPolicy"},
    {"SCORE-SPREAD", "Node ADDED DELETED zone"},
    {"SCORE-SPREAD", "Pod ADDED DELETED nodeName labels"},
    {"SCORE-SPREAD", "Service ADDED DELETED selector"},
    {"SCORE-SPREAD", "ReplicationController ADDED DELETED selector"},
    {"SCORE-SPREAD", "ReplicaSet ADDED DELETED"},
    {"SCORE-SPREAD", "StatefulSet ADDED DELETED"},
};

using Read = std::array<std::string, 3>;                             // A rule, a kind and a word.
using Objects = std::map<std::string, std::shared_ptr<const json>>;  // By kind and name; null for one that is absent.

std::set<Read> all_reads() {
  std::set<Read> reads;
  for (const auto& [rule, line] : kReads) {
    std::istringstream words(line);
    std::string kind;
    words >> kind;
    for (std::string word; words >> word;) reads.insert({std::string(rule), kind, word});
  }
  return reads;
}

// A kind, and a field or ADDED or DELETED, for each difference.
std::vector<std::pair<std::string, std::string>> compare_objects(Objects before, const Objects& after) {
  std::vector<std::pair<std::string, std::string>> found;
  for (const auto& [key, now] : after) {
    const std::string kind = key.substr(0, key.find('/'));
    const std::shared_ptr<const json>& then = before[key];
    if (then == now) continue;
    if (!then || !now) {
      found.emplace_back(kind, now ? "ADDED" : "DELETED");
      continue;
    }
    for (const Difference& change : differences(*then, *now)) {
      // These follow from a controller's selector, and from a deletionTimestamp.
      const bool follows = change.field.starts_with("spec.template") || change.field == "metadata.finalizers";
      if (!follows && change.field != "metadata.name" && change.field != "metadata.uid")
        found.emplace_back(kind, change.field);
    }
  }
  return found;
}

void cross_off(const Story& story, std::set<Read>& left) {
  model::Model model;
  Objects before;
  Objects now;
  model::Explanation last;
  for (const Event& each : story) {
    const auto pod = play(model, each);
    const bool waits = (*each.object)["kind"] == "Pod" && !(*each.object)["spec"].contains("nodeName");
    if (!waits) now[each.key()] = each.type == "DELETED" ? nullptr : each.object;
    if (!pod) continue;
    now["New/"] = each.object;
    const model::Explanation answer = model.explain(*pod);
    const auto changes = compare_objects(before, now);
    const std::set<std::string_view> rules = rules_that_differ(last, answer);
    const auto is_shown = [&](const Read& read) {
      const auto is_it = [&](const auto& change) {
        return change.first == read[1] && change.second.find(read[2]) != std::string::npos;
      };
      return rules.contains(read[0]) && std::ranges::all_of(changes, is_it);
    };
    if (!changes.empty() && answer.verdict != last.verdict) std::erase_if(left, is_shown);
    before = now;
    last = answer;
  }
}

TEST(Coverage, TheDefaultRunChangesEachFieldAlone) {
  std::set<Read> left = all_reads();
  std::cout << left.size() << " fields and events, " << model::misreadings().size() << " misreadings\n";
  for (const std::uint64_t seed : default_seeds()) {
    const Plot plot(kDefaultRules, seed);
    const auto is_due = [&](const Read& read) { return is_likely(plot, read[0]); };
    if (std::ranges::any_of(left, is_due)) cross_off(plain_story(kDefaultRules, seed), left);
  }
  EXPECT_EQ(left, std::set<Read>());
}

}  // namespace
}  // namespace ecache::conform
