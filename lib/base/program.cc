// SPDX-License-Identifier: Apache-2.0
#include "keelson/base/program.h"

#include <pthread.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <thread>

#include "base/system/quiet_pipes.h"

namespace keelson {
namespace {

// The usual soft limit, 1,024, is there for programs that call select().
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

int RunProgram(const std::function<absl::Status(const Context&)>& run) {
  RaiseDescriptorLimit();
  const QuietPipes quiet;
  sigset_t signals;
  sigset_t before;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, &before);

  std::stop_source stop;
  std::jthread waiter([&](const std::stop_token& finished) {
    for (int signal = 0; sigwait(&signals, &signal) == 0 && !finished.stop_requested();) {
      if (!stop.request_stop()) std::_Exit(128 + signal);
    }
  });
  const auto end_waiter = [&] {
    waiter.request_stop();
    pthread_kill(waiter.native_handle(), SIGINT);
    waiter.join();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  };

  absl::Status status;
  try {
    status = run(Context(stop.get_token()));
  } catch (...) {
    end_waiter();
    throw;
  }
  end_waiter();
  if (status.ok()) return EXIT_SUCCESS;
  std::fprintf(stderr, "error: %s\n", std::string(status.message()).c_str());
  return EXIT_FAILURE;
}

}  // namespace keelson
