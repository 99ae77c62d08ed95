// Linking this replaces malloc with mimalloc, on huge pages: page faults are otherwise a third of a short run.
#include <mimalloc.h>

namespace {

void use_huge_pages() { mi_option_enable(mi_option_large_os_pages); }

// Runs before the libraries' constructors, whose first allocation maps the memory that a short run lives in.
[[gnu::used, gnu::section(".preinit_array")]] void (*const kAtStart)() = use_huge_pages;

}  // namespace
