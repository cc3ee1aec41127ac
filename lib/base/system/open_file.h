// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <unistd.h>

#include <cerrno>
#include <string_view>

#include "absl/status/status.h"
#include "base/strings.h"

namespace keelson {

class OpenFile {
 public:
  explicit OpenFile(int descriptor) : descriptor_(descriptor) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (ok()) ::close(descriptor_);
  }

  bool ok() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

inline absl::Status LastFileError(std::string_view action, std::string_view path) {
  const int error = errno;
  return absl::ErrnoToStatus(error, Cat("cannot ", action, " ", Quote(path)));
}

}  // namespace keelson
