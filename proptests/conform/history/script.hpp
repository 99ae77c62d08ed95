// Shares out a story among threads, with questions beside it. The format is in spec/manual/history.md.
#pragma once

#include "proptests/generate/generate.hpp"

namespace ecache::conform::history {

struct Script {
  std::string text;
  std::size_t writes = 0, questions = 0, rounds = 0;  // A history of it has as many.
};

Script write_script(const generate::Story& story, std::uint64_t seed);

}  // namespace ecache::conform::history
