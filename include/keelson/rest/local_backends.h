// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

namespace keelson::http {
class Handler;
}

namespace keelson::rest {

// Handlers in this process, by the name of the object that each answers for: see Location::handler.
// Thread-safe.
class LocalBackends {
 public:
  // Null takes it away.
  void Set(const std::string& name, std::shared_ptr<http::Handler> handler);

  // Null if there is none.
  std::shared_ptr<http::Handler> Find(const std::string& name) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<http::Handler>> handlers_;
};

}  // namespace keelson::rest
