// Prints what each rule declares, as the table in spec/invalidation.md has it: | Rule | Key reads | Node reads |
#include <boost/core/demangle.hpp>
#include <iostream>
#include <string>

#include "core/rule.hpp"
#include "rules/profile.hpp"

namespace ecache {
namespace {

template <class T>
std::string quoted() {
  const std::string name = boost::core::demangle(typeid(T).name());
  return "`" + name.substr(name.rfind(':') + 1) + "`";
}

// A tally rule narrows its tally's reads in a list of its own.
template <class Read, class... Narrow>
std::string read(List<Narrow...> /*narrowed*/) {
  int helps = Declared<Read>::kHelps;
  ((helps = std::is_same_v<FacetOf<Narrow>, FacetOf<Read>> ? Declared<Narrow>::kHelps : helps), ...);
  return quoted<FacetOf<Read>>() + std::array{"", "↑", "↓", ""}[helps] + " ";
}

template <class Narrow = List<>, class... Reads>
std::string reads(List<Reads...> /*declared*/) {
  return (std::string() + ... + read<Reads>(Narrow{}));
}

template <class Narrow, class Tally>
std::string tally_reads() {
  return reads<Narrow>(ReadsOf<&Tally::count>{}) + reads<Narrow>(ReadsOf<&Tally::Topology::domain>{});
}

template <class Rule>
std::string node_reads() {
  if constexpr (!TallyRule<Rule>) {
    return reads(ReadsOf<kJudge<Rule>>{});
  } else if constexpr (requires { typename Rule::Narrow; }) {
    return tally_reads<typename Rule::Narrow, typename Rule::Tally>();
  } else {
    return tally_reads<List<>, typename Rule::Tally>();
  }
}

template <class... Rules>
void print(List<Rules...> /*rules*/) {
  ((std::cout << "| " << quoted<Rules>() << " | " << reads(ReadsOf<&Rules::key>{}) << "| " << node_reads<Rules>()
              << "|\n"),
   ...);
}

}  // namespace
}  // namespace ecache

int main() {
  ecache::print(ecache::kube::Profile::Filters{});
  ecache::print(ecache::kube::Profile::Scores{});
}
