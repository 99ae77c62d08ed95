// A recorded run as steps, each of which took effect at one moment within its call, and what the model makes of each.
// The file's format is in spec/manual/history.md.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "proptests/model/model.hpp"

namespace ecache::conform::history {

// The history is malformed, or is beyond the search's limit.
struct NoJudgement : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Apply {
  bool deleted;
  model::Object object;
};
struct Forget {
  std::string pod, uid;
};
struct Ask {
  model::Ref<model::Pod> pod;
  model::Verdict answer;
};
// A placement is two steps, since other writes may come between its choice and its commit (PROMISE-COMMIT).
struct Choose : model::Binding {};
struct Commit : model::Binding {};
// No worker has anything to do.
struct Idle {
  std::string pod{};  // If it is not empty, the one pending pod to look at.
};

struct Step {
  std::size_t line;
  std::int64_t called, returned;
  std::string words;  // For a report.
  std::variant<Apply, Forget, Ask, Choose, Commit, Idle> action;

  template <class Action>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Action>(action);
  }
  [[nodiscard]] bool writes() const { return is<Apply>() || is<Forget>() || is<Commit>(); }
};

// In the order of their lines. A Commit comes straight after its Choose.
struct History {
  std::vector<Step> steps;
  bool fit_only = false;  // Scores and wording are not judged.

  // Why the step cannot take effect in this state. Empty if it can.
  [[nodiscard]] std::string objection(const Step& step, const model::Model& state) const;
};

// For a step that meets no objection.
void perform(const Step& step, model::Model& state);

// Throws NoJudgement, with `name` and the line.
History read_history(std::istream& lines, const std::string& name, bool fit_only);

}  // namespace ecache::conform::history
