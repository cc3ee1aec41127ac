// SPDX-License-Identifier: Apache-2.0
#include "base/system/descriptor.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <limits>
#include <system_error>

#include "keelson/base/status_macros.h"

namespace keelson {
namespace {

int MillisecondsLeft(const Context& ctx) {
  if (ctx.deadline() == Context::TimePoint::max()) return -1;
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(ctx.deadline() - Context::Now());
  return static_cast<int>(
      std::clamp<std::int64_t>(left.count(), 0, std::numeric_limits<int>::max()));
}

}  // namespace

Descriptor::~Descriptor() {
  if (valid()) close(number_);
}

absl::Status SystemError(int number) {
  return absl::UnavailableError(std::generic_category().message(number));
}

absl::Status AwaitDescriptor(const Context& ctx, int descriptor, int events) {
  const bool stoppable = ctx.stop_token().stop_possible();
  const Descriptor stopped(stoppable ? eventfd(0, EFD_CLOEXEC) : -1);
  if (stoppable && !stopped.valid()) return SystemError(errno);
  const std::stop_callback on_stop(ctx.stop_token(),
                                   [&stopped] { eventfd_write(stopped.get(), 1); });
  std::array<pollfd, 2> awaited{{{.fd = descriptor, .events = static_cast<std::int16_t>(events)},
                                 {.fd = stopped.get(), .events = POLLIN}}};
  while (awaited[0].revents == 0) {
    KEELSON_RETURN_IF_ERROR(ctx.status());
    if (poll(awaited.data(), awaited.size(), MillisecondsLeft(ctx)) < 0 && errno != EINTR) {
      return SystemError(errno);
    }
  }
  return absl::OkStatus();
}

}  // namespace keelson
