// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <optional>

#include "absl/time/time.h"
#include "keelson/meta/identifiers.h"
#include "keelson/rest/verbs.h"

namespace keelson::rest {

// A service whose objects may vanish by themselves. No URL serves this: it is for a view that shows
// an expiry. A Registry's stores are all Expirers.
class Expirer : public virtual Service {
 public:
  // When the object is due to go, as last seen; nothing if it is not, or is gone. Does no I/O.
  virtual std::optional<absl::Time> ExpiryOf(const ObjectKey& key) const = 0;
};

}  // namespace keelson::rest
