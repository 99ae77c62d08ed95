// Runs the rules that the tour and library.md add to the example. CMake cuts them out of those pages.
#include <gtest/gtest.h>

#include "spec/examples/seats/seats.hpp"

namespace seats {
namespace {

#include "library.inc"
#include "tour.inc"

struct Extended {
  using Pod = Job;
  using Facets = List<Cores, Busy, Rack, Heat>;
  using Filters = List<Room, Power, Cool>;
  using Scores = List<Idlest>;
  static void move(Editor<Facets>& edit, Slot host, const auto& before, const auto& after) {
    if (before) edit.set<Busy>(host, edit.get<Busy>(host) - before->cores, kShrank);
    if (after) edit.set<Busy>(host, edit.get<Busy>(host) + after->cores, kGrew);
  }
};

class Examples : public testing::Test {
 protected:
  using Edit = Scheduler<Extended>::Edit;

  void add_host(const char* name, const char* rack) {
    farm_.apply([&](Edit& edit) {
      const Slot host = edit.slot(name);
      edit.set_present(host, true);
      edit.set<Cores>(host, 8);
      edit.set<Rack>(host, rack);
    });
  }

  void heat(const char* name, int degrees) {
    farm_.apply([&](Edit& edit) { set_heat(edit, name, degrees); });
  }

  void submit(const char* name, int cores) { farm_.put(std::make_shared<Job>(Job{{name}, cores})); }

  // The host, or the reason that there is none. Empty if there is no attempt to make.
  std::string attempt() {
    const auto result = farm_.step();
    if (!result) return "";
    return result->refusal ? result->refusal->reasons.at(0).text : result->node;
  }

 private:
  Scheduler<Extended> farm_;
};

TEST_F(Examples, OnlyCoolingWakesALargeJob) {
  add_host("ash", "");
  heat("ash", 90);
  submit("large", 4);
  submit("small", 1);
  EXPECT_EQ(attempt(), "the host is too hot");
  EXPECT_EQ(attempt(), "ash");
  heat("ash", 95);
  EXPECT_EQ(attempt(), "");
  heat("ash", 70);
  EXPECT_EQ(attempt(), "ash");
}

TEST_F(Examples, ABusyHostClosesItsRack) {
  add_host("ash", "east");
  add_host("elm", "east");
  submit("large", 3);
  submit("small", 1);
  EXPECT_EQ(attempt(), "ash");
  EXPECT_EQ(attempt(), "the rack is too busy");
  add_host("oak", "west");
  EXPECT_EQ(attempt(), "oak");
}

}  // namespace
}  // namespace seats
