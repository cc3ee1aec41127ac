// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <csignal>
#include <ctime>

namespace keelson {

// While it lives, a write to a closed pipe fails instead of ending the process: on this thread, and
// on those that it starts.
class QuietPipes {
 public:
  QuietPipes() {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGPIPE);
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &signal_, &before);
    was_quiet_ = sigismember(&before, SIGPIPE) == 1;
  }
  QuietPipes(const QuietPipes&) = delete;
  QuietPipes& operator=(const QuietPipes&) = delete;
  ~QuietPipes() {
    if (was_quiet_) return;
    const timespec no_wait{};
    sigtimedwait(&signal_, nullptr, &no_wait);
    pthread_sigmask(SIG_UNBLOCK, &signal_, nullptr);
  }

 private:
  sigset_t signal_;
  bool was_quiet_;
};

}  // namespace keelson
