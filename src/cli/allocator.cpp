// Linking this replaces malloc with mimalloc, on huge pages: page faults are otherwise a third of a short run.
#include <mimalloc.h>

namespace {

[[gnu::constructor]] void use_huge_pages() { mi_option_enable(mi_option_large_os_pages); }

}  // namespace
