// SPDX-License-Identifier: Apache-2.0
#include "keelson/rest/local_backends.h"

namespace keelson::rest {

void LocalBackends::Set(const std::string& name, std::shared_ptr<http::Handler> handler) {
  const std::lock_guard lock(mutex_);
  handlers_[name].swap(handler);  // The one before goes under no lock.
}

std::shared_ptr<http::Handler> LocalBackends::Find(const std::string& name) const {
  const std::lock_guard lock(mutex_);
  const auto found = handlers_.find(name);
  return found == handlers_.end() ? nullptr : found->second;
}

}  // namespace keelson::rest
