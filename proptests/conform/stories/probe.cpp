// A probe asks about a pod, changes one field of the pod or of the cluster, and asks again. Most changes would leave
// the answer as it was, and show nothing. So each is first tried in the model, and the story keeps those that decide.
#include <algorithm>

#include "proptests/conform/stories/stage.hpp"

namespace ecache::conform {
namespace {

using model::Explanation;

constexpr int kSubjects = 3;
constexpr int kTrials = 220;  // For each subject.

model::Ref<model::Pod> pod_of(const json& object) { return std::get<model::Ref<model::Pod>>(model::decode(object)); }

struct Answer : Explanation {
  bool eligibility_decides = false;  // It would differ if spreading counted the nodes that the pod cannot use.
};

bool refuses(const Explanation& answer, std::string_view rule) {
  return std::ranges::any_of(answer.refused_by, [&](const auto& entry) { return entry.second == rule; });
}

bool tells_nodes_apart(const Explanation& answer, std::string_view score) {
  const std::size_t index = std::ranges::find(model::kScoreIds, score) - model::kScoreIds.begin();
  const auto differs = [&](const auto& entry) { return entry.second[index] != answer.parts.begin()->second[index]; };
  return std::ranges::any_of(answer.parts, differs);
}

// Walks from one state of the cluster to the next, and chooses the steps to show. How the program is asked is left to a
// subclass.
class Probe {
 public:
  Probe(const Plot& plot, std::uint64_t seed) : stage_(plot, seed) {}
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  Story write() {
    for (int subject = 0; subject < kSubjects; ++subject) {
      choose_subject();
      for (int trial = 0; trial < kTrials; ++trial) try_change();
    }
    show();
    return stage_.story;
  }

 protected:
  virtual void ask() = 0;
  // Whether the program's answers would differ in a way that this probe looks for.
  [[nodiscard]] virtual bool decides(const Explanation& before, const Explanation& after) const = 0;
  // The walk stays near states that have much of this.
  [[nodiscard]] virtual int promise(const Answer& answer) const = 0;

  // It is high if the plot's rule has a say.
  [[nodiscard]] int relevance(const Answer& answer) const {
    const Plot& plot = stage_.plot;
    if (plot.has(Topic::kHolds)) return answer.held_by.empty() ? 0 : 2;  // As good as a node that fits.
    if (!answer.held_by.empty()) return -10;
    const bool speaks = plot.is_about_score() ? tells_nodes_apart(answer, plot.rule) : refuses(answer, plot.rule);
    return (speaks ? 2 : 0) + (answer.eligibility_decides ? 4 : 0);
  }

  Stage stage_;
  Answer answer_;  // About the subject, as things stand.

 private:
  [[nodiscard]] Answer answer_for(const model::Model& model, const model::Pod& pod) const {
    Answer answer = {model.explain(pod)};
    const Plot& plot = stage_.plot;
    if (!plot.is_about_eligibility()) return answer;
    model::Pod other = pod;
    for (model::Spread& spread : other.spreads) {
      bool& honors = plot.has(Topic::kTaints) ? spread.honor_taints : spread.honor_affinity;
      honors = false;
    }
    answer.eligibility_decides = !rules_that_differ(answer, model.explain(other)).empty();
    return answer;
  }

  Answer answer_after(const Change& change) {
    if (change.actor == &stage_.subject()) return answer_for(stage_.model(), *pod_of(*change.object));
    return answer_for(stage_.model_after(change), *subject_);
  }

  void step(const Change& change, Answer after) {
    stage_.apply(change);
    if (change.actor == &stage_.subject()) subject_ = pod_of(*change.object);
    answer_ = std::move(after);
    is_shown_ = false;
  }

  // Brings the program up to date, and asks it.
  void show() {
    if (is_shown_) return;
    if (stage_.publish()) answer_ = answer_for(stage_.model(), *subject_);
    ask();
    is_shown_ = true;
  }

  void choose_subject() {
    for (int draws = 0; draws < 10; ++draws) {
      const Change rival = stage_.propose_subject();
      Answer after = answer_after(rival);
      if (draws == 0 || promise(after) > promise(answer_)) step(rival, std::move(after));
    }
  }

  // A field is shown a few times for the plot's rule, and once for whatever else it does. Nearly any change to a pod
  // moves the scores for resources, so that alone is seldom worth a question.
  bool is_news(const Change& change, const Explanation& after) {
    if (!decides(answer_, after)) return stage_.dice.percent(2);
    std::set<std::string_view> rules = rules_that_differ(answer_, after);
    if (rules.contains(stage_.plot.rule) && after.held_by == answer_.held_by) {
      stage_.retire(change.category);
      return ++shown_[{change.category, {stage_.plot.rule}}] <= 3;
    }
    const bool is_routine = rules.erase("SCORE-LEAST") + rules.erase("SCORE-BALANCED") > 0 && rules.empty();
    return is_routine ? stage_.dice.percent(5) : ++shown_[{change.category, rules}] == 1;
  }

  void try_change() {
    Dice& dice = stage_.dice;
    const Change change = stage_.propose();
    Answer after = answer_after(change);
    const int gain = promise(after) - promise(answer_);
    const bool stays = gain > 0 || (dice.percent(gain == 0 ? 100 : 8) && dice.percent(change.odds));
    if (!is_news(change, after)) {
      if (stays) step(change, std::move(after));
      return;
    }
    show();
    const Change back = Stage::undoing(change);
    Answer before = answer_;
    step(change, std::move(after));
    show();
    if (stays && dice.percent(30)) return;
    step(back, std::move(before));
    show();
  }

  model::Ref<model::Pod> subject_;
  bool is_shown_ = false;
  std::map<std::pair<Category, std::set<std::string_view>>, int> shown_;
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

  [[nodiscard]] bool decides(const Explanation& before, const Explanation& after) const override {
    return before.verdict != after.verdict;
  }

  // A node that is refused shows one rule, and one that fits shows them all.
  [[nodiscard]] int promise(const Answer& answer) const override {
    const int enough = stage_.plot.is_about_score() ? 3 : 1;
    return relevance(answer) + 2 * std::min(static_cast<int>(answer.parts.size()), enough);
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
    stage_.story.push_back(forget_command(*pod_of(*stored_)));
  }

  [[nodiscard]] bool decides(const Explanation& before, const Explanation& after) const override {
    if (stage_.plot.is_about_score()) return best_node(before.verdict) != best_node(after.verdict);
    return before.parts.empty() != after.parts.empty();
  }

  // One change should be enough to park the pod, or to wake it.
  [[nodiscard]] int promise(const Answer& answer) const override {
    const int feasible = static_cast<int>(answer.parts.size());
    return relevance(answer) + (stage_.plot.is_about_score() ? feasible : -std::max(feasible, 1));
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
