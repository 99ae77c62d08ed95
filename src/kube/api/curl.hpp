// libcurl, loaded when it is first needed. Linking it would add 4 ms and 30 libraries to the start of every command.
#pragma once

#include <curl/curl.h>
#include <dlfcn.h>

#include <stdexcept>

namespace ecache::kube::api {

inline void* curl_function(const char* name) {
  static void* const library = dlopen("libcurl.so.4", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw std::runtime_error("serve needs libcurl.so.4, version 7.80 or later");
  return function;
}

// LIBCURL(easy_init) is curl_easy_init.
#define LIBCURL(name)                                                                                     \
  [] {                                                                                                    \
    static auto* const function = reinterpret_cast<decltype(&curl_##name)>(curl_function("curl_" #name)); \
    return function;                                                                                      \
  }()

}  // namespace ecache::kube::api
