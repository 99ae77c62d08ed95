// Linking this replaces malloc with mimalloc, on huge pages: page faults are otherwise a third of a short run.
#include <mimalloc.h>

#include <cerrno>

#include "kube/text.hpp"

namespace {

// mimalloc's `new` does not call the handler of std::set_new_handler, and would abort.
void on_error(int error, void* /*argument*/) {
  if (error == ENOMEM) ecache::kube::out_of_memory();
}

void configure() {
  mi_option_enable(mi_option_large_os_pages);
  mi_option_set(mi_option_decommit_delay, 10'000);  // Milliseconds. What the reading has freed is soon used again.
  mi_register_error(on_error, nullptr);
}

// Runs before the libraries' constructors, whose first allocation maps the memory that a short run lives in.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kAtStart)() = configure;

}  // namespace
