// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <sched.h>
#include <sys/mount.h>

#include <exception>
#include <functional>
#include <thread>

namespace keelson::node {

// Runs `body` on a thread whose mounts are its own, and go with it. False without the privilege.
inline bool WithOwnMounts(const std::function<void()>& body) {
  bool allowed = false;
  std::exception_ptr failure;
  std::thread([&] {
    allowed = ::unshare(CLONE_NEWNS) == 0 &&
              ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0;
    try {
      if (allowed) body();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure) std::rethrow_exception(failure);
  return allowed;
}

}  // namespace keelson::node
