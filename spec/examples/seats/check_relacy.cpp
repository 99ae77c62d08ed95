// Runs the example under Relacy, which needs a program of its own.
#include "kit/relacy.hpp"
// The profile must come after that.
#include "generators.hpp"

using namespace seats;

int main() { return kit::relacy<Farm>(events(), jobs()) ? 0 : 1; }
