// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <mutex>
#include <string>

#include "keelson/base/value.h"

namespace keelson::apiserver {

// A description of the API, ready to send.
struct Document {
  std::string bytes;
  std::string hash;  // Of `bytes`, in hexadecimal.
};

// A Document that is made when it is first asked for. Thread-safe.
class LazyDocument {
 public:
  // In JSON.
  const Document& Get(const std::function<Value()>& make) const;
  const Document& GetEncoded(const std::function<std::string()>& make) const;

 private:
  mutable std::once_flag made_;
  mutable Document document_;
};

}  // namespace keelson::apiserver
