// Prints what each rule declares, as the table in spec/invalidation.md has it: | Rule | Key reads | Node reads |
#include <boost/core/demangle.hpp>
#include <iostream>
#include <string>

#include "core/binding/keys.hpp"
#include "rules/profile.hpp"

namespace ecache {
namespace {

template <class T>
std::string quoted() {
  const std::string name = boost::core::demangle(typeid(T).name());
  return "`" + name.substr(name.rfind(':') + 1) + "`";
}

// A read has the direction that the rule's Narrow gives its facet, or else its own.
template <class Read, class... Narrow>
std::string read(List<Narrow...> /*narrowed*/) {
  int helps = core::Declared<Read>::kHelps;
  for (const auto& [same_facet, direction] : std::initializer_list<std::pair<bool, int>>{
           {std::is_same_v<core::FacetOf<Narrow>, core::FacetOf<Read>>, core::Declared<Narrow>::kHelps}...}) {
    if (same_facet) helps = direction;
  }
  return quoted<core::FacetOf<Read>>() + std::array{"", "↑", "↓", ""}[helps] + " ";
}

template <class Narrow, class... Reads>
std::string reads_in(List<Reads...> /*declared*/) {
  return (std::string() + ... + read<Reads>(Narrow{}));
}

template <auto Function, class Narrow = List<>>
std::string reads() {
  return reads_in<Narrow>(core::ViewOf<Function>::kReads);
}

template <class Rule, class Narrow>
std::string narrowed_node_reads() {
  if constexpr (core::TallyRule<Rule>) {
    using Tally = typename Rule::Tally;
    return reads<&Tally::count, Narrow>() + reads<&Tally::Topology::domain, Narrow>() +
           reads<&core::EligibilityOf<Tally>::refuses, Narrow>();
  } else {
    return reads<core::kJudge<Rule>, Narrow>();
  }
}

// A rule that narrows a read only for some keys has it both ways.
template <class Rule>
std::string node_reads() {
  std::string text;
  if constexpr (core::lists<Rule>("Narrow")) text += narrowed_node_reads<Rule, typename Rule::Narrow>();
  if constexpr (core::lists<Rule>("narrows") || !core::lists<Rule>("Narrow"))
    text += narrowed_node_reads<Rule, List<>>();
  return text;
}

template <class... Rules>
void print(List<Rules...> /*rules*/) {
  ((std::cout << "| " << quoted<Rules>() << " | " << reads<&Rules::key>() << "| " << node_reads<Rules>() << "|\n"),
   ...);
}

}  // namespace
}  // namespace ecache

int main() {
  ecache::print(ecache::kube::Profile::Filters{});
  ecache::print(ecache::kube::Profile::Scores{});
}
