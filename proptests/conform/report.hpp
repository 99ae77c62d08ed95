// Shrinks a failure and prints it.
#pragma once

#include "proptests/conform/judge.hpp"
#include "proptests/conform/options.hpp"

namespace ecache::conform {

void report_mistake(const Options& options, Judge judge, std::uint64_t seed, Story story, Mistake mistake);
void report_fault(const Options& options, Judge judge, std::uint64_t seed, Story story, const Misbehaved& fault);

void print_answers(const std::string& expected, const std::string& actual);
// Prints the command that fails again, in which `source` chooses the events. With --save, also writes them to a file.
void print_replay(const Options& options, const std::string& source, const std::string& events);
std::string story_source(const Options& options, std::uint64_t seed);

// With control characters written out, but for tabs and line ends, so that a terminal does not obey them.
std::string printable(const std::string& text);

}  // namespace ecache::conform
