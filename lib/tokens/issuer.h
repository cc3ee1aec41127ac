// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "keelson/base/clock.h"
#include "keelson/server/lookup.h"
#include "tokens/key_ring.h"

namespace keelson::tokens {

// What issuing a server's tokens and checking them both go by.
struct Issuer {
  std::string name;
  std::vector<std::string> accepted_names;  // With `name`.
  std::vector<std::string> api_audiences;
  std::shared_ptr<Clock> clock;
  std::shared_ptr<KeyRing> keys;

  std::shared_ptr<Lookup> accounts;
  // Null for a kind that the server does not store.
  std::shared_ptr<Lookup> pods;
  std::shared_ptr<Lookup> secrets;
  std::shared_ptr<Lookup> nodes;
};

}  // namespace keelson::tokens
