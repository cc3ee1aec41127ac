// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the enclosing function if the absl::Status is not OK.
#define KEELSON_RETURN_IF_ERROR(...) \
  KEELSON_INTERNAL_RETURN_IF_ERROR(KEELSON_INTERNAL_JOIN(keelson_status_, __COUNTER__), __VA_ARGS__)

// Moves the value of an absl::StatusOr into `target`, which may be a declaration, or returns its
// error from the enclosing function. It expands to several statements.
#define KEELSON_ASSIGN_OR_RETURN(target, ...)                                                    \
  KEELSON_INTERNAL_ASSIGN_OR_RETURN(KEELSON_INTERNAL_JOIN(keelson_result_, __COUNTER__), target, \
                                    __VA_ARGS__)

#define KEELSON_INTERNAL_RETURN_IF_ERROR(status, ...)                         \
  do {                                                                        \
    if (::absl::Status status = (__VA_ARGS__); !(status).ok()) return status; \
  } while (false)
#define KEELSON_INTERNAL_ASSIGN_OR_RETURN(result, target, ...) \
  auto result = (__VA_ARGS__);                                 \
  if (!(result).ok()) return ::std::move(result).status();     \
  target = *::std::move(result)
#define KEELSON_INTERNAL_JOIN(a, b) KEELSON_INTERNAL_JOIN_EXPANDED(a, b)
#define KEELSON_INTERNAL_JOIN_EXPANDED(a, b) a##b
