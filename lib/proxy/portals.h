// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "proxy/forwarder.h"

namespace keelson::proxy {

using Services = std::map<ObjectKey, std::shared_ptr<const Service>>;
// A sentence for each thing that is not as it should be.
using Problems = std::set<std::string>;

// The portals that are open: a listener for each and, with NAT, the rules that lead there. For one
// thread at a time.
class Portals {
 public:
  // Both must outlive it.
  Portals(const ProxierOptions& options, Forwarder& forwarder)
      : options_(options), forwarder_(forwarder) {}
  Portals(const Portals&) = delete;
  Portals& operator=(const Portals&) = delete;
  // Removes the rules. The listeners go with the forwarder.
  ~Portals();

  // Opens and closes portals until they are those of `services`. The rules are written if they have
  // changed, or to `reassert` them.
  Problems Update(const Context& ctx, const Services& services, bool reassert);
  absl::Status WriteRules(const Context& ctx, bool reassert);

 private:
  struct Opened {
    Destination to;
    Job* listener;
    std::uint16_t port;
  };

  std::map<Portal, Destination> Assign(const Services& services, Problems& problems) const;
  absl::Status Open(const Portal& portal, const Destination& to);
  absl::Status RunNft(const Context& ctx, const std::string& script) const;

  const ProxierOptions& options_;
  Forwarder& forwarder_;
  std::map<Portal, Opened> open_;
  std::string written_;  // Empty while it is unknown what the kernel has.
  bool has_table_ = false;
};

}  // namespace keelson::proxy
