// Runs one of the kit's checks on the example.  usage: check properties | threads | simulation
#include <iostream>

#include "generators.hpp"
#include "kit/properties.hpp"
#include "kit/simulation.hpp"
#include "kit/threads.hpp"

using namespace seats;

int main(int argc, char** argv) {
  const std::string check = argc == 2 ? argv[1] : "";
  bool passed = false;
  if (check == "properties") {
    passed = rc::check([] { kit::exactness<Farm>(events(), jobs()); }) &&
             rc::check([] { kit::reuse<Farm>(events(), jobs()); });
  } else if (check == "threads") {
    passed = kit::threads<Farm>(events(), jobs());
  } else if (check == "simulation") {
    passed = kit::simulation<Farm>(events(), jobs());
  } else {
    std::cerr << "usage: check properties | threads | simulation\n";
  }
  return passed ? 0 : 1;
}
