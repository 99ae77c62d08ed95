// ecache-conform history. See spec/manual/history.md.
#pragma once

namespace ecache::conform {

// argv[1] is the word "history". Returns the exit status.
int history_main(int argc, char** argv);

}  // namespace ecache::conform
