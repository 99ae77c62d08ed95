// A probe asks about a pod, changes one field of the pod or of the cluster, and asks again. Most changes would leave
// the answer as it was, and show nothing. So each is first tried in the model, and the story keeps those that decide.
#include "proptests/conform/stories/stage.hpp"

namespace ecache::conform {
namespace {

using model::Explanation;

constexpr int kSubjects = 3;
constexpr int kTrials = 170;  // For each subject.

// Chooses the changes. How the program is asked is left to a subclass.
class Probe {
 public:
  Probe(const Plot& plot, std::uint64_t seed) : stage_(plot, seed) {}
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  Story write() {
    for (int subject = 0; subject < kSubjects; ++subject) {
      choose_subject();
      ask();
      for (int trial = 0; trial < kTrials; ++trial) try_change();
    }
    return stage_.story;
  }

 protected:
  virtual void ask() = 0;
  // The story stays near states that have much of this.
  [[nodiscard]] virtual int promise(const Explanation& answer) const = 0;

  Stage stage_;
  Explanation answer_;  // About the subject, as things stand.

 private:
  static model::Ref<model::Pod> pod_of(const json& object) {
    return std::get<model::Ref<model::Pod>>(model::decode(object));
  }

  Explanation answer_after(const Change& change) {
    if (change.actor == &stage_.subject()) return stage_.model().explain(*pod_of(*change.object));
    model::Model changed = stage_.model();
    // A pod's namespace may have changed, and with that its name in the model.
    const bool replaces = change.actor->object && (!change.object || (*change.object)["kind"] == "Pod");
    if (replaces)
      changed.apply(
          "DELETED", json{{"kind", change.actor->identity["kind"]}, {"metadata", (*change.actor->object)["metadata"]}});
    if (change.object) changed.apply("ADDED", *change.object);
    return changed.explain(*subject_);
  }

  void apply(const Change& change) {
    stage_.apply(change);
    if (change.actor == &stage_.subject()) subject_ = pod_of(*change.object);
    answer_ = stage_.model().explain(*subject_);
  }

  void choose_subject() {
    apply(stage_.propose_subject());
    for (int rivals = 10; rivals > 0; --rivals) {
      const Change rival = stage_.propose_subject();
      if (promise(answer_after(rival)) > promise(answer_)) apply(rival);
    }
  }

  void try_change() {
    Dice& dice = stage_.dice;
    const Change change = stage_.propose();
    const Explanation after = answer_after(change);
    const bool is_better = promise(after) > promise(answer_);
    const bool is_worse = promise(after) < promise(answer_);
    if (after.verdict == answer_.verdict) {
      // These keep the cluster moving, and find the port that reads a field which it should not.
      if (!dice.percent(6)) return;
      apply(change);
      if (dice.percent(70)) ask();
      return;
    }
    const bool flips = after.verdict.scores.empty() != answer_.verdict.scores.empty();
    const int times = ++shown_[{change.category, rules_that_differ(answer_, after), flips}];
    if (times > 2 && !is_better) return;
    const Change back = Stage::undoing(change);
    apply(change);
    ask();
    if (is_better || (!is_worse && dice.percent(35))) return;
    apply(back);
    ask();
  }

  model::Ref<model::Pod> subject_;
  std::map<std::tuple<Category, std::set<std::string_view>, bool>, int> shown_;
};

// Asks for verdicts.
class VerdictProbe final : public Probe {
 public:
  using Probe::Probe;

 private:
  void ask() override {
    constexpr std::size_t kMostPending = 12;
    if (pending_.size() >= kMostPending) {
      for (const auto& object : pending_) stage_.story.push_back({"DELETED", object});
      pending_.clear();
    }
    // By now an earlier pod's class has many changes to catch up with.
    if (!earlier_.empty() && stage_.dice.percent(5)) ask_about(*earlier_[stage_.dice.below(earlier_.size())]);
    if (stage_.dice.percent(5)) earlier_.push_back(stage_.subject().object);
    ask_about(*stage_.subject().object);
  }

  // A pod is asked about only as it arrives, so each question is about a new replica.
  void ask_about(json pod) {
    const std::string uid = stage_.new_uid();
    pod["metadata"].update({{"name", "new-" + uid}, {"uid", uid}});
    copy_ephemeral_claim(pod["metadata"]);
    add(std::move(pod));
  }

  void copy_ephemeral_claim(const json& pod) {
    const json* original = stage_.find("PersistentVolumeClaim", pod["namespace"], "subject-scratch");
    if (original == nullptr) return;
    json claim = *original;
    json& metadata = claim["metadata"];
    metadata.update({{"name", pod["name"].get<std::string>() + "-scratch"}, {"uid", stage_.new_uid()}});
    if (metadata.contains("ownerReferences") && metadata["ownerReferences"][0]["uid"] == "subject") {
      metadata["ownerReferences"][0].update({{"name", pod["name"]}, {"uid", pod["uid"]}});
    }
    add(std::move(claim));
  }

  void add(json object) {
    stage_.story.push_back(event("ADDED", std::move(object)));
    pending_.push_back(stage_.story.back().object);
  }

  // Most shows where some nodes are refused for the story's own reasons, and the others have scores to compare.
  [[nodiscard]] int promise(const Explanation& answer) const override {
    const int feasible = static_cast<int>(answer.parts.size());
    if (!answer.held_by.empty()) return stage_.plot.has(Topic::kHolds) ? 1 : -1;
    return std::min(feasible, 3) + (stage_.plot.has_filter() && feasible > 0 && !answer.refused_by.empty() ? 2 : 0);
  }

  std::vector<std::shared_ptr<const json>> pending_, earlier_;
};

// Has one pod wait in the queue, and forgets it whenever it is placed.
class WakeProbe final : public Probe {
 public:
  using Probe::Probe;

 private:
  void ask() override {
    if (stage_.subject().object != told_) {
      told_ = stage_.subject().object;
      stored_ = stage_.update(stored_, told_);
    }
    stage_.story.push_back(event("SCHEDULE"));
    if (answer_.verdict.scores.empty()) return;
    stage_.story.push_back(forget_command(*std::get<model::Ref<model::Pod>>(model::decode(*stored_))));
  }

  // One change should be enough to park the pod, or to wake it.
  [[nodiscard]] int promise(const Explanation& answer) const override {
    const int feasible = static_cast<int>(answer.parts.size());
    if (!answer.held_by.empty()) return stage_.plot.has(Topic::kHolds) ? -1 : -9;
    return stage_.plot.has_filter() ? -std::max(feasible, 1) : feasible;
  }

  std::shared_ptr<const json> told_, stored_;  // The subject, without and with the uid that the program knows.
};

}  // namespace

Story verdict_probe(const Rules& rules, std::uint64_t seed) { return VerdictProbe(Plot(rules, seed), seed).write(); }

Story wake_probe(const Rules& rules, std::uint64_t seed) {
  Plot plot(rules, seed);
  plot.nodes = Dice(seed).pick({2, 2, 3});
  plot.topics.erase(Topic::kEphemeral);  // The subject would lose its claim with each new uid.
  return WakeProbe(plot, seed).write();
}

}  // namespace ecache::conform
