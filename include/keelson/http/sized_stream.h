// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <optional>

#include "keelson/http/message.h"

namespace keelson::http {

// A body that, unlike a watch, is not complete until it says so: a Listener that stops breaks it
// off. If its length is known, that is announced in place of using chunks.
class SizedStream : public Stream {
 public:
  // Of the whole body, the response's first piece included. The stream must give just that much,
  // or abort.
  virtual std::optional<std::uint64_t> body_size() const = 0;
};

}  // namespace keelson::http
