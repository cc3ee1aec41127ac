// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <type_traits>

#include "absl/status/status.h"

namespace keelson {

// "exception: WHAT". Only within a catch block.
std::string DescribeException();

// Calls a user's code, which may return nothing, a Status or a StatusOr. If that throws, the result
// is the error that `on_throw` makes of DescribeException().
template <typename OnThrow, typename Function,
          typename Result = std::invoke_result_t<const Function&>>
std::conditional_t<std::is_void_v<Result>, absl::Status, Result> Guarded(const OnThrow& on_throw,
                                                                         const Function& function) {
  try {
    if constexpr (std::is_void_v<Result>) {
      function();
      return absl::OkStatus();
    } else {
      return function();
    }
  } catch (...) {
    return on_throw(DescribeException());
  }
}

// Internal: "threw an exception: WHAT". An exception may say anything, so this is for the program's
// own log, and not for a server's clients.
absl::Status ThrownError(const std::string& description);

template <typename Function>
auto Guarded(const Function& function) {
  return Guarded(ThrownError, function);
}

}  // namespace keelson
