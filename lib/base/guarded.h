// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <exception>
#include <type_traits>

#include "absl/status/status.h"
#include "base/strings.h"

namespace keelson {

// Calls a user's code, and makes an error of whatever it throws. It may return nothing, a Status
// or a StatusOr.
template <typename Function, typename Result = std::invoke_result_t<const Function&>>
std::conditional_t<std::is_void_v<Result>, absl::Status, Result> Guarded(const Function& function) {
  try {
    if constexpr (std::is_void_v<Result>) {
      function();
      return absl::OkStatus();
    } else {
      return function();
    }
  } catch (const std::exception& error) {
    return absl::InternalError(Cat("threw an exception: ", error.what()));
  } catch (...) {
    return absl::InternalError("threw an exception");
  }
}

}  // namespace keelson
