#include <iostream>

#include "seats.hpp"

int main() {
  using namespace seats;
  Scheduler<Farm> farm;
  farm.apply([](Scheduler<Farm>::Edit& edit) {
    for (const Slot host : {edit.slot("ash"), edit.slot("elm")}) {
      edit.set_present(host, true);
      edit.set<Cores>(host, 8);
    }
    edit.set<Seats>("spice", 2);
  });
  const auto report = [](const auto& tried) {
    std::cout << tried.pod->name << ": " << (tried.refusal ? tried.refusal->reasons[0].text : tried.node) << '\n';
  };
  for (const char* name : {"a", "b", "c", "d"}) farm.put(std::make_shared<Job>(Job{{name}, 4, "spice"}));
  farm.work(Until::kIdle, report);  // Places a and b. When c fails, d is parked with it, untried.
  farm.remove("a");                 // Frees a seat, which wakes them.
  farm.work(Until::kIdle, report);
}
